"""Moving the records to a server, and back into a file. The link decides which of the two counts."""

from contextlib import ExitStack, closing

from engine.progress import Progress
from engine.records.vault.archive import files_as_they_lie, write_archive
from engine.records.vault.backups import backup_name, last_number
from engine.records.vault.location import DATABASE
from engine.records.vault.server.address import Address
from engine.records.vault.server.connections import Connections
from engine.records.vault.server.database import masked_ring_on, settle_in
from engine.records.vault.server.link import forget_link
from engine.records.vault.store import FileStore, Store


def is_empty(address: Address, password: str) -> bool:
    with closing(Connections(address, password)) as connections:
        return masked_ring_on(connections) is None


def copy_to_server(store: Store, address: Address, password: str, progress: Progress) -> None:
    store.require_administrator()
    with store.whole, store.folder.scratch() as file, closing(Connections(address, password)) as connections:
        store.database.copy_to(file, store.secret.database, progress)
        settle_in(connections, store.ring.succeeded(store.secret), store.secret, file, progress)


def retire_file(store: Store) -> None:
    """The file that the server took over from becomes one of the automatic backups, and rotates out."""
    folder = store.folder
    if DATABASE in (found := files_as_they_lie(folder.path)):
        write_archive(folder.backups / backup_name(store.ring.store, last_number(folder) + 1), found)
    folder.remove_records()


def copy_to_file(store: Store, progress: Progress) -> FileStore:
    """The server keeps its copy, since other workstations may still use it."""
    store.require_administrator()
    secret = store.secret
    file = FileStore(store.folder, store.ring.succeeded(secret), secret, store.user)
    with store.whole, ExitStack() as on_failure:
        on_failure.callback(file.database.close)
        file.replace(file.ring, secret, lambda path: store.database.copy_to(path, secret.database, progress))
        store.database.close()
        forget_link(store.folder)
        on_failure.pop_all()
    return file
