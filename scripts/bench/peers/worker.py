"""A Python peer as a contender. It reads one request a line and answers each with a line, in JSON.

A run that passes its limit is ended by SIGALRM, which reaches it even inside native code.
"""

import json
import os
import signal
import sys
import time

from work import prepare

# Thread pools spin for a while after their work, which would slow the next contender.
SETTLE_SECONDS = 0.2


def timed(call, limit):
    signal.setitimer(signal.ITIMER_REAL, limit)
    start = time.perf_counter()
    result = call()
    seconds = time.perf_counter() - start
    signal.setitimer(signal.ITIMER_REAL, 0)
    return seconds, result


def private_output():
    """Takes standard output away from libraries and child processes.

    The driver learns of a cut-off when the pipe closes, so no surviving child may hold it open.
    """
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    return answers


def serve(peer, answers):
    job = None
    for line in iter(sys.stdin.readline, "\n"):
        request = json.loads(line)
        if request["job"] != job:
            job = request["job"]
            run, judge = prepare(peer, job)
        seconds, result = timed(lambda: run(request["seed"]), request["limit"])
        quality = judge(result) if request["judge"] else {}
        time.sleep(SETTLE_SECONDS)
        print(json.dumps({"seconds": seconds, **quality}), file=answers, flush=True)


if __name__ == "__main__":
    serve(sys.argv[1], private_output())
