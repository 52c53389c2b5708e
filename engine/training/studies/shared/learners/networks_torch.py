"""Training TabNet and FT-Transformer, and tracing them to ONNX. The only module that imports torch."""

import copy
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from io import BytesIO
from typing import Any

import numpy as np
import onnx
import torch
from pytorch_tabnet.tab_network import GBN, TabNetNoEmbeddings
from rtdl_revisiting_models import FTTransformer, MultiheadAttention
from torch import Tensor, nn

from engine.arrays import Floats
from engine.training.studies.shared.learners.tuning import Settings

_BATCH = 256
_SCORING_BATCH = 2048
_HEADS = 2


class _ScoringModule(nn.Module):  # type: ignore[misc]
    """It learns a standardised amount, which `centre` and `deviation` restore, or else log-odds."""

    centre = 0.0
    deviation = 1.0


class TabNet(_ScoringModule):
    """Arik and Pfister (2021). Columns with the same number in the setting `masks` share one mask."""

    outputs = ("score", "attention")

    def __init__(self, width: int, settings: Settings) -> None:
        super().__init__()
        masks = np.unique(settings.get("masks", np.arange(width)), return_inverse=True)[1]
        members = torch.eye(masks.max() + 1)[:, masks]
        self.sparsity = settings["sparsity"]
        self.network = TabNetNoEmbeddings(
            width,
            1,
            n_d=settings["units"],
            n_a=settings["units"],
            n_steps=settings["decision_steps"],
            gamma=settings["relaxation"],
            n_independent=1,
            n_shared=1,
            momentum=0.1,
            group_attention_matrix=members / members.sum(dim=1, keepdim=True),
        )

    def penalised(self, rows: Tensor) -> tuple[Tensor, Tensor]:
        score, negative_entropy = self.network(rows)
        return score, -self.sparsity * negative_entropy

    def forward(self, rows: Tensor) -> tuple[Tensor, ...]:
        # A row that activates no unit attends to nothing, and gets equal shares.
        attention = self.network.forward_masks(rows)[0] + 1e-6
        score = self.centre + self.deviation * self.network(rows)[0]
        return score, attention / attention.sum(dim=1, keepdim=True)


class Transformer(_ScoringModule):
    """The FT-Transformer of Gorishniy and others (2021)."""

    outputs = ("score",)

    def __init__(self, width: int, settings: Settings) -> None:
        super().__init__()
        self.network = FTTransformer(
            n_cont_features=width,
            cat_cardinalities=[],
            d_out=1,
            n_blocks=settings["blocks"],
            d_block=settings["units_per_head"] * _HEADS,
            attention_n_heads=_HEADS,
            attention_dropout=settings["attention_dropout"],
            ffn_d_hidden_multiplier=4 / 3,
            ffn_dropout=settings["dropout"],
            residual_dropout=0.0,
        )

    def penalised(self, rows: Tensor) -> tuple[Tensor, Tensor]:
        return self.network(rows, None), torch.zeros(())

    def forward(self, rows: Tensor) -> tuple[Tensor, ...]:
        return (self.centre + self.deviation * self.network(rows, None),)


@dataclass(frozen=True)
class Network:
    """A trained network, for scaled rows with no blanks."""

    module: TabNet | Transformer
    width: int

    def score(self, matrix: Floats) -> Floats:
        return self.output("score", matrix)[:, 0]

    def output(self, name: str, matrix: Floats) -> Floats:
        position = self.module.outputs.index(name)
        batches = torch.tensor(matrix, dtype=torch.float32).split(_SCORING_BATCH)
        with torch.no_grad():
            return np.concatenate([self.module(batch)[position] for batch in batches], dtype=np.float64)

    def graph(self) -> onnx.ModelProto:
        module, buffer = copy.deepcopy(self.module), BytesIO()
        _free_batch_size(module)
        with warnings.catch_warnings(action="ignore"):  # the tracer warns of every check on a shape
            torch.onnx.export(
                module,
                (torch.zeros(2, self.width),),
                buffer,
                input_names=["inputs"],
                output_names=list(module.outputs),
                dynamic_axes={name: {0: "rows"} for name in ("inputs", *module.outputs)},
                opset_version=18,
                dynamo=False,
            )
        return onnx.load_from_string(buffer.getvalue())


def trained(kind: type[TabNet | Transformer], matrix: Floats, target: Floats, settings: Settings) -> Network:
    """A target of 0 and 1 is learned as log-odds. Any other is an amount, and needs a `huber_delta`."""
    torch.manual_seed(settings["seed"])
    module = kind(matrix.shape[1], settings)
    loss = nn.BCEWithLogitsLoss()
    if not np.isin(target, (0, 1)).all():
        loss = nn.HuberLoss(delta=settings["huber_delta"])
        module.centre, module.deviation = float(np.median(target)), float(target.std()) or 1.0
    rows = torch.tensor(matrix, dtype=torch.float32)
    outcomes = torch.tensor((target[:, None] - module.centre) / module.deviation, dtype=torch.float32)
    optimiser = torch.optim.AdamW(module.parameters(), weight_decay=settings["weight_decay"], fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, settings["learning_rate"], total_steps=settings["rounds"], pct_start=0.15
    )
    for _, batch in zip(range(settings["rounds"]), _batches(len(rows)), strict=False):
        score, penalty = module.penalised(rows[batch])
        optimiser.zero_grad()
        (loss(score, outcomes[batch]) + penalty).backward()
        nn.utils.clip_grad_norm_(module.parameters(), 1.0, foreach=True)
        optimiser.step()
        schedule.step()
    return Network(module.eval(), matrix.shape[1])


def _batches(rows: int) -> Iterator[Tensor]:
    """Endless passes in a new order each. None is left with one row, which batch norm cannot take."""
    while True:
        yield from torch.randperm(rows).tensor_split(max(1, rows // _BATCH))


class _AnySizeAttention(nn.Module):  # type: ignore[misc]
    """The library's attention calls `len` on the batch, which a trace would keep as a constant."""

    def __init__(self, original: Any) -> None:
        super().__init__()
        self.original = original

    def forward(self, queries: Tensor, tokens: Tensor) -> Tensor:
        parts = (self.original.W_q(queries), self.original.W_k(tokens), self.original.W_v(tokens))
        query, key, value = (torch.stack(part.chunk(_HEADS, dim=2), dim=1) for part in parts)
        weights = (query @ key.transpose(2, 3) * self.original.W_q.in_features**-0.5 * _HEADS**0.5).softmax(3)
        return self.original.W_out((weights @ value).transpose(1, 2).flatten(2))


def _free_batch_size(module: Any) -> None:
    """Swap each layer that would fix the batch size for one that gives the same answers."""
    for name, child in module.named_children():
        if isinstance(child, GBN):
            setattr(module, name, child.bn)
        elif isinstance(child, MultiheadAttention):
            setattr(module, name, _AnySizeAttention(child).eval())
        else:
            _free_batch_size(child)
