"""`worker.py PORT QUEUE SECONDS` takes one message at a time, prints its body and the time, and works on it."""

import signal
import sys
import time

import pika

port, queue, seconds = sys.argv[1:]


def work(channel, delivery, _properties, body):
    print(body.decode(), time.time(), flush=True)
    time.sleep(float(seconds))
    channel.basic_ack(delivery.delivery_tag)


with pika.Connection(pika.ConnectionParameters("127.0.0.1", int(port))) as connection:
    consumer = connection.channel()
    consumer.basic_qos(prefetch_count=1)
    consumer.basic_consume(queue, work)
    signal.pause()
