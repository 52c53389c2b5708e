"""chardet keeps its models in data files, and its compiled modules import one another unseen."""

from PyInstaller.utils.hooks import collect_data_files, collect_submodules

datas = collect_data_files("chardet")
hiddenimports = collect_submodules("chardet")
