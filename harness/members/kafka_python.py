"""A kafka-python consumer that runs until it is killed. Only its log and its records matter: see harness/member.ts."""

import json
import logging
import sys
import time

from kafka import KafkaConsumer

logging.Formatter.converter = time.gmtime
logging.basicConfig(level=logging.INFO, format="%(asctime)s %(name)s %(levelname)s %(message)s")
print(json.dumps({"event": "ready"}), flush=True)
start = json.loads(sys.stdin.readline())
config = {key.replace(".", "_"): value for key, value in start["config"].items()}
consumer = KafkaConsumer(*start["topics"], **config)
for _ in consumer:
    time.sleep(start.get("processingMs", 0) / 1000)
    print(json.dumps({"event": "record", "at": int(time.time() * 1000)}), flush=True)
