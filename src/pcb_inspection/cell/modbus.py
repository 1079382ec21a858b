"""Serve a handshake's registers over Modbus TCP."""

import asyncio
import threading
from collections.abc import Sequence

from pymodbus.constants import ExcCodes
from pymodbus.server import ModbusTcpServer
from pymodbus.simulator import DataType, SimData, SimDevice

from ..errors import InputError
from .handshake import INPUTS, OUTPUTS, Handshake

FIRST_OUTPUT = 100
_REGISTER_FUNCTIONS = (3, 4, 6, 16, 23)


class ModbusServer:
    """Answers every unit id, from a thread of its own. Raises InputError if it cannot listen."""

    def __init__(self, handshake: Handshake, host: str, port: int) -> None:
        self._handshake = handshake
        self._loop = asyncio.new_event_loop()
        try:
            self._server = self._loop.run_until_complete(self._listen(host, port))
        except RuntimeError as error:
            self._loop.close()
            raise InputError(
                f"cannot serve Modbus on {host} port {port}: the address is in use, is not this machine's, or needs "
                "privileges, as ports below 1024 do"
            ) from error
        self._thread = threading.Thread(target=self._loop.run_forever, name="modbus", daemon=True)
        self._thread.start()

    def close(self) -> None:
        asyncio.run_coroutine_threadsafe(self._server.shutdown(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    async def _listen(self, host: str, port: int) -> ModbusTcpServer:
        registers = [
            SimData(0, count=len(INPUTS), datatype=DataType.REGISTERS),
            SimData(FIRST_OUTPUT, count=len(OUTPUTS), datatype=DataType.REGISTERS, readonly=True),
        ]
        server = ModbusTcpServer(SimDevice(0, registers, action=self._access), address=(host, port))
        await server.serve_forever(background=True)
        return server

    async def _access(
        self, function: int, _: int, address: int, count: int, registers: list[int], written: Sequence[int] | None
    ) -> ExcCodes | None:
        if function not in _REGISTER_FUNCTIONS:
            return ExcCodes.ILLEGAL_FUNCTION
        if written and address + count > len(INPUTS):
            return ExcCodes.ILLEGAL_ADDRESS
        if written:
            self._handshake.write(address, written)
        registers[FIRST_OUTPUT : FIRST_OUTPUT + len(OUTPUTS)] = self._handshake.read()
        return None
