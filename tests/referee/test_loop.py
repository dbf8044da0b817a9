"""The referee's loop must do whatever asyncio's own does, so each test runs on both."""

import asyncio
import os
import socket
import threading

import pytest

from referee.loop import new_loop


@pytest.fixture(params=[new_loop, asyncio.new_event_loop])
def loop(request):
    loop = request.param()
    yield loop
    loop.close()


@pytest.fixture
def readable():
    """Makes sockets that stay readable until they are read."""
    pairs = []

    def make():
        pairs.append(socket.socketpair())
        pairs[-1][1].send(b".")
        return pairs[-1][0]

    yield make
    for pair in pairs:
        for end in pair:
            end.close()


def test_a_busy_reader_starves_no_timer_thread_or_other_reader(loop, readable):
    loop.add_reader(readable(), lambda: None)
    loop.run_until_complete(asyncio.sleep(0.01))

    woken = loop.create_future()
    threading.Timer(0.01, loop.call_soon_threadsafe, [woken.set_result, None]).start()
    loop.run_until_complete(woken)

    heard = asyncio.Event()
    loop.add_reader(readable(), heard.set)
    loop.run_until_complete(heard.wait())


@pytest.mark.parametrize("delay", [None, 0.001])
def test_what_a_reader_schedules_runs_though_nothing_else_happens(loop, readable, delay):
    source, done = readable(), loop.create_future()

    def read(result):
        source.recv(1)
        if delay:
            loop.call_later(delay, done.set_result, result)
        else:
            done.set_result(result)

    loop.add_reader(source, read, "heard")
    assert loop.run_until_complete(done) == "heard"


def test_a_readers_callback_runs_before_its_next_call(loop, readable):
    calls, done = [], asyncio.Event()

    def read():
        calls.append("reader")
        loop.call_soon(calls.append, "callback")
        if len(calls) > 4:
            done.set()

    loop.add_reader(readable(), read)
    loop.run_until_complete(done.wait())
    assert calls[:6] == ["reader", "callback"] * 3


def test_a_removed_reader_is_not_called_again(loop, readable):
    sources, calls = [readable(), readable()], []

    def read():
        calls.append(True)
        for source in sources:
            loop.remove_reader(source.fileno())

    for source in sources:
        loop.add_reader(source, read)
    loop.run_until_complete(asyncio.sleep(0.01))
    assert calls == [True]


def test_a_readers_error_reaches_the_exception_handler(loop, readable):
    source, caught = readable(), loop.create_future()
    loop.set_exception_handler(lambda _, context: caught.set_result(context["exception"]))
    loop.add_reader(source, lambda: int(source.recv(1)))
    assert isinstance(loop.run_until_complete(caught), ValueError)


def test_a_reader_hears_of_a_closed_pipe(loop):
    (ours, theirs), heard = os.pipe(), asyncio.Event()
    loop.add_reader(ours, heard.set)
    loop.call_later(0.001, os.close, theirs)
    loop.run_until_complete(heard.wait())
    loop.remove_reader(ours)
    os.close(ours)
