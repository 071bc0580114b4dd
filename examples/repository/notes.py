import sqlite3
from typing import NamedTuple

SCHEMA = "create table notes (id integer primary key, title text unique, archived integer default 0)"


class DuplicateTitle(Exception):
    pass


class AlreadyArchived(Exception):
    pass


class Note(NamedTuple):
    id: int
    title: str
    archived: bool


class Notes:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._db = connection

    def add(self, title: str) -> int:
        if not title:
            raise ValueError("a note needs a title")
        try:
            return self._db.execute("insert into notes (title) values (?)", [title]).lastrowid or 0
        except sqlite3.IntegrityError as error:
            raise DuplicateTitle(title) from error

    def get(self, key: int) -> Note:
        row = self._db.execute("select id, title, archived from notes where id = ?", [key]).fetchone()
        if row is None:
            raise KeyError(key)
        return Note(row[0], row[1], bool(row[2]))

    def archive(self, key: int) -> None:
        if self.get(key).archived:
            raise AlreadyArchived(key)
        self._db.execute("update notes set archived = 1 where id = ?", [key])

    def delete(self, key: int) -> None:
        if not self._db.execute("delete from notes where id = ?", [key]).rowcount:
            raise KeyError(key)

    def count_open(self) -> int:
        return int(self._db.execute("select count(*) from notes where not archived").fetchone()[0])
