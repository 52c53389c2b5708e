"""PyInstaller's own hook, less the plugins that would bring GTK, Qt Quick or Qt Network with them."""

from PyInstaller.utils.hooks.qt import add_qt6_dependencies

_UNUSED_PLUGINS = (
    "egldevice",
    "qeglfs",
    "qevdev",
    "qgtk3",
    "qpdf",
    "qtuiotouch",
    "qtvirtualkeyboard",
    "qvnc",
)

hiddenimports, _plugins, datas = add_qt6_dependencies(__file__)
binaries = [
    (source, place)
    for source, place in _plugins
    if not any(name in source.rpartition("plugins")[2] for name in _UNUSED_PLUGINS)
]
