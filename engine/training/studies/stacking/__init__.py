"""The stacking study: trees and an FT-Transformer under one meta-learner."""
