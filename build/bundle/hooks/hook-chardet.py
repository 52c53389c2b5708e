"""chardet keeps its models in data files, and its compiled modules import one another unseen."""

from importlib.metadata import files

from PyInstaller.utils.hooks import collect_data_files, collect_submodules

datas = collect_data_files("chardet")
hiddenimports = collect_submodules("chardet")
# Their shared library lies outside the package, under a name that changes with each release.
hiddenimports += [
    each.name.partition(".")[0] for each in files("chardet") or () if "__mypyc" in each.parts[0]
]
