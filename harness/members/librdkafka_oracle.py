"""Answers questions with what librdkafka does. They come as one JSON list on standard input, and go out as another."""

import json
import sys
from concurrent.futures import ThreadPoolExecutor

from confluent_kafka import Consumer, KafkaException


def accepts(question):
    try:
        Consumer({"log_level": 0, "group.id": "g", **question["config"]}).close()
        return True
    except KafkaException:
        return False


def lead(question):
    """Plays each list of members in turn, and returns what they hold once every partition has one owner."""
    consumers = {}
    results = []
    for members in question["steps"]:
        for name in set(consumers) - set(members):
            consumers.pop(name).close()
        for name in sorted(set(members) - set(consumers)):
            consumers[name] = Consumer({**question["config"], "client.id": name})
            consumers[name].subscribe(list(question["topics"]))
        while True:
            for consumer in consumers.values():
                consumer.poll(0.02)
            held = {name: consumer.assignment() for name, consumer in consumers.items()}
            loads = [len(each) for each in held.values()]
            if sum(loads) == sum(question["topics"].values()) and max(loads) - min(loads) <= 1:
                break
        results.append({name: [[each.topic, each.partition] for each in own] for name, own in held.items()})
    for consumer in consumers.values():
        consumer.close()
    return results


with ThreadPoolExecutor(12) as pool:
    answers = pool.map(lambda question: {"accepts": accepts, "lead": lead}[question["ask"]](question), json.load(sys.stdin))
    print(json.dumps(list(answers)))
