"""Where a station keeps its records."""

from pydantic import Field

from ..support.schema import Strict


class StoreSettings(Strict):
    records: str = Field(default="", description="The folder of the records. Empty: ~/.local/share/pcb_inspection")
    station: str = Field(default="", description="This station's name in the records. Empty: the namespace")

    def station_in(self, namespace: str) -> str:
        return self.station or namespace.strip("/")
