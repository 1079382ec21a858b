"""Who may log in."""

import json
import os
from pathlib import Path

from werkzeug.security import check_password_hash, generate_password_hash

from ..errors import InputError
from ..support.atomic import write_atomically

MIN_PASSWORD = 8


class Users:
    """A JSON file of salted hashes by name. It is read on each request, so removing a name logs that user out."""

    def __init__(self, path: Path) -> None:
        self._path = path

    def hashes(self) -> dict[str, str]:
        try:
            hashes = json.loads(self._path.read_bytes())
        except (OSError, ValueError) as error:
            raise InputError(f"the users in {self._path} cannot be read: {error}. --add-user makes the file") from error
        if not isinstance(hashes, dict) or not all(str(value).startswith("scrypt:") for value in hashes.values()):
            raise InputError(f"{self._path} is not a file of users; --add-user makes one")
        return hashes

    def add(self, name: str, password: str) -> None:
        if not name.strip() or len(password) < MIN_PASSWORD:
            raise InputError(f"a user needs a name, and a password of {MIN_PASSWORD} characters or more")
        hashes = (self.hashes() if self._path.exists() else {}) | {name.strip(): generate_password_hash(password)}
        umask = os.umask(0o077)
        try:
            write_atomically(self._path, json.dumps(hashes, indent=2).encode())
        finally:
            os.umask(umask)

    def accepts(self, name: str, password: str) -> bool:
        hashes = self.hashes()
        anybodys = next(iter(hashes.values()), "")  # so that an unknown name takes as long as a known one
        return check_password_hash(hashes.get(name, anybodys), password) and name in hashes

    def salt_of(self, name: str) -> str | None:
        """It changes with the password."""
        return hashed.split("$")[1] if (hashed := self.hashes().get(name)) else None
