"""Where the server is, and what a connection to it must prove."""

from contextlib import suppress
from ipaddress import ip_address
from typing import Any, Self

import msgspec

from engine.errors import GlycastError

_SCHEMES = ("postgresql://", "postgres://")
_MAY_BE_PLAIN = ("disable", "allow", "prefer")
_CHECKS_CERTIFICATE = ("verify-ca", "verify-full")


class Address(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Its fields have libpq's names. The password is no part of it."""

    host: str
    dbname: str
    user: str
    port: str = "5432"
    sslmode: str = ""
    sslrootcert: str = ""

    @classmethod
    def parse(cls, url: str) -> tuple[Self, str]:
        """With the password, if the URL holds one."""
        import psycopg

        try:
            parts = psycopg.conninfo.conninfo_to_dict(url.strip())
            password = str(parts.pop("password", ""))
            address = msgspec.convert(parts, cls)
        except (psycopg.ProgrammingError, msgspec.ValidationError, UnicodeError):
            # Their messages may quote the password.
            raise GlycastError("server.address") from None
        is_one_server = address.port.isdecimal() and not {",", "@"} & set(address.host)
        knows_mode = address.sslmode in ("", "require", *_MAY_BE_PLAIN, *_CHECKS_CERTIFICATE)
        if not (url.strip().startswith(_SCHEMES) and is_one_server and knows_mode):
            raise GlycastError("server.address")
        address.parameters()
        return address, password

    def __str__(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        options = [f"{name}={value}" for name in ("sslmode", "sslrootcert") if (value := getattr(self, name))]
        return f"postgresql://{self.user}@{host}:{self.port}/{self.dbname}?{'&'.join(options)}".rstrip("?")

    @property
    def loopback(self) -> str:
        """This computer's own numeric address, if the host is that."""
        with suppress(ValueError):
            return self.host if ip_address(self.host).is_loopback else ""
        return "127.0.0.1" if self.host == "localhost" else ""

    def parameters(self) -> dict[str, Any]:
        """For libpq. Each one that bears on safety is given, so that no environment variable can set it."""
        if not self.loopback and self.sslmode in _MAY_BE_PLAIN:
            raise GlycastError("server.needs_tls", host=self.host)
        usual = "verify-full" if self.sslrootcert else "prefer" if self.loopback else "require"
        mode = self.sslmode or usual
        given = msgspec.structs.asdict(self) | {"sslmode": mode, "gssencmode": "disable"}
        if self.loopback:
            given["hostaddr"] = self.loopback
        if mode == "verify-full":
            given["sslrootcert"] = self.sslrootcert or "system"
        elif mode not in _MAY_BE_PLAIN:
            # With the certificate's name unchecked, the server proves itself by knowing the password.
            given["channel_binding"] = "require"
        return {name: value for name, value in given.items() if value}
