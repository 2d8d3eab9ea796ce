"""An aiokafka consumer at its default settings, as described in harness/member.ts.

A record whose value is "sleep MS" is awaited for that long, and "block MS" holds up the event loop.
"""

import asyncio
import json
import logging
import os
import sys
import threading
import time

from aiokafka import AIOKafkaConsumer


def end_with_harness():
    sys.stdin.read()
    os._exit(0)


async def consume(start):
    config = start["config"]
    consumer = AIOKafkaConsumer(*start["topics"], bootstrap_servers=config["bootstrap.servers"], group_id=config["group.id"])
    await consumer.start()
    async for record in consumer:
        order, _, ms = record.value.decode().partition(" ")
        if order == "sleep":
            await asyncio.sleep(int(ms) / 1000)
        elif order == "block":
            time.sleep(int(ms) / 1000)


logging.basicConfig(level=logging.INFO)
print(json.dumps({"event": "ready"}), flush=True)
first_order = json.loads(sys.stdin.readline())
threading.Thread(target=end_with_harness, daemon=True).start()
asyncio.run(consume(first_order))
