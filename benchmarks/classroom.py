"""Thirty visitors on loopback, each moving a slider about every five seconds for two minutes.

Visitors speak Streamlit's WebSocket protocol, since thirty browsers would measure the browsers. A
time runs from sending a move to the end of its rerun. They join over the first ten seconds of a
cold server: 18 on Race and 4 each on Learn, Map and Plan. Each names its pair uniquely, and looks
for the others' names in all that it receives.
"""

import asyncio
import random
import re
from dataclasses import dataclass, field
from time import perf_counter

import numpy as np
import psutil
from harness import serving
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from streamlit.proto.Slider_pb2 import Slider
from websockets.asyncio.client import ClientConnection, connect
from websockets.typing import Subprotocol

PAGES = ["race"] * 18 + ["learn", "map", "plan"] * 4
SECONDS = 120


@dataclass
class Tally:
    first_ms: list[float] = field(default_factory=list)
    move_ms: list[float] = field(default_factory=list)
    errors: int = 0
    saw_own_name: set[int] = field(default_factory=set)
    saw_other_name: set[int] = field(default_factory=set)


async def _rerun(socket: ClientConnection, request: BackMsg, me: int, tally: Tally) -> list[Slider]:
    await socket.send(request.SerializeToString())
    sliders = []
    while True:
        data = await asyncio.wait_for(socket.recv(decode=False), 60)
        for name in set(re.findall(rb"Visitor(\d\d)", data)):
            (tally.saw_own_name if int(name) == me else tally.saw_other_name).add(me)
        message = ForwardMsg.FromString(data)
        element = message.delta.new_element
        tally.errors += element.HasField("exception") or message.HasField("page_not_found")
        if element.HasField("slider") and not element.slider.disabled:
            sliders.append(element.slider)
        if message.HasField("script_finished"):
            return sliders


async def _visit(url: str, me: int, page: str, tally: Tally) -> None:
    chance, end_s = random.Random(me), perf_counter() + SECONDS
    await asyncio.sleep(chance.uniform(0, 10))
    address = f"{url.replace('http', 'ws')}/_stcore/stream"
    async with connect(address, subprotocols=[Subprotocol("streamlit")], max_size=None) as socket:
        request, times_ms = BackMsg(), tally.first_ms
        request.rerun_script.query_string = f"name=Visitor{me:02}&seed={me}"
        request.rerun_script.page_name = "" if page == "race" else page
        while perf_counter() < end_s:
            start_s = perf_counter()
            slider = chance.choice(await _rerun(socket, request, me, tally))
            times_ms.append((perf_counter() - start_s) * 1000)
            times_ms = tally.move_ms
            steps = round((slider.max - slider.min) / slider.step)
            del request.rerun_script.widget_states.widgets[:]
            moved = request.rerun_script.widget_states.widgets.add(id=slider.id)
            moved.double_array_value.data.append(
                slider.min + chance.randint(0, steps) * slider.step
            )
            await asyncio.sleep(chance.uniform(3, 7))


async def _hold_class(url: str, server: psutil.Process) -> None:
    tally = Tally()
    visits = asyncio.gather(*(_visit(url, me, page, tally) for me, page in enumerate(PAGES)))
    memory_mb = []
    for _ in range(SECONDS // 20):
        await asyncio.sleep(20)
        family = [server, *server.children()]
        memory_mb.append(round(sum(process.memory_info().rss for process in family) / 1e6))
    await visits
    for name, times_ms in (("First pages", tally.first_ms), ("Moves", tally.move_ms)):
        p50, p95 = np.percentile(times_ms, [50, 95])
        print(f"{name}: {len(times_ms)}, median {p50:.0f} ms, p95 {p95:.0f} ms")
    print(f"Errors: {tally.errors}. Server's MB every 20 s: {memory_mb}")
    print(f"Saw own name: {len(tally.saw_own_name)}; another's: {len(tally.saw_other_name)}")


if __name__ == "__main__":
    with serving.served() as (app_url, process):
        asyncio.run(_hold_class(app_url, psutil.Process(process.pid)))
