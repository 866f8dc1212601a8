"""Connections to Neo4j that fail in seconds, with a message. The driver's defaults take up to two minutes."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import neo4j
from neo4j.exceptions import AuthError, ConfigurationError, DriverError, Neo4jError

from geoqa.core import limits
from geoqa.core.errors import InvalidInputError, StoreUnavailableError
from geoqa.kg.engine import Neo4jAddress


def blocking_driver(address: Neo4jAddress) -> neo4j.Driver:
    """It tests a pooled connection before each use: nothing else catches a frozen server."""
    try:
        if not address.uri.lower().startswith(("bolt", "neo4j")):
            raise ValueError("It must begin with bolt:// or neo4j://.")
        return neo4j.GraphDatabase.driver(address.uri, liveness_check_timeout=0, **_configuration(address))
    except (ConfigurationError, ValueError) as error:
        raise InvalidInputError(f"The Neo4j URI cannot be used; give one like bolt://localhost:7687. {error}") from None


def async_driver(address: Neo4jAddress) -> neo4j.AsyncDriver:
    """For use under `asyncio.timeout`."""
    return neo4j.AsyncGraphDatabase.driver(address.uri, **_configuration(address))


@contextmanager
def reachable() -> Iterator[None]:
    """The messages go to whoever asks a question, so they leave out the address."""
    try:
        yield
    except AuthError as error:
        raise StoreUnavailableError("Neo4j refused the user name or the password.") from error
    except Neo4jError as error:
        raise StoreUnavailableError(f"Neo4j could not do that: {error.message}") from error
    except (DriverError, OSError) as error:  # a time-out is an OSError
        raise StoreUnavailableError("Neo4j does not answer. Check that it is running, at the URI given.") from error


def _configuration(address: Neo4jAddress) -> dict[str, Any]:
    return {
        "auth": (address.user, address.password) if address.password else None,
        "connection_timeout": limits.QUERY_SECONDS,
        "connection_acquisition_timeout": limits.QUERY_SECONDS,
        "notifications_min_severity": "OFF",  # else a warning for each label that an empty database has not seen
        "telemetry_disabled": True,
    }
