# SPDX-License-Identifier: BSD-2-Clause
"""The loads of `make accuracy`, in the settings of tests/workloads/service.c."""

from .services import Load

SERVER = "lines=256,loads=96,fresh=4,pause=1000"  # slices of about 170 us
BRIEF_SERVER = "lines=64,loads=16,fresh=2,pause=500"  # about 50 us
LONG_SERVER = "lines=512,loads=800,fresh=16,pause=3000"  # about 1 ms
NEW_WORK = "lines=128,loads=256,fresh=64,pause=1000"
BUSY = "lines=640,loads=64,fresh=1"
THRASHER = "lines=4096,walk=1,loads=64"
COMING = THRASHER + ",on=80,off=80"
LOGGER = "lines=16,loads=16,fresh=1,pause=5000"
BYSTANDER = "lines=32,loads=32,fresh=8,pause=1000"
SPINNER = "lines=8,loads=64,fresh=1,on=100,off=100"
THRASHERS = ("hog", "boar")  # by name

COMES_AND_GOES = {
    "170 us slices": Load(SERVER, {"hog": COMING}),
    "50 us slices": Load(BRIEF_SERVER, {"hog": COMING}),
    "1 ms slices": Load(LONG_SERVER, {"hog": COMING}),
    "much new data in each request": Load(NEW_WORK, {"hog": COMING}),
    "uneven requests": Load(SERVER + ",uneven=1", {"hog": COMING}),
    "three threads": Load(SERVER + ",threads=3,pause=3000", {"hog": COMING}),
    "a request every 30 ms": Load(SERVER + ",pause=30000", {"hog": THRASHER + ",on=150,off=150"}),
    "the victim never waits": Load(BUSY, {"hog": COMING}),
    "the neighbour changes every 500 ms": Load(SERVER, {"hog": THRASHER + ",on=500,off=500"}),
    "the neighbour is rarely there": Load(SERVER, {"hog": THRASHER + ",on=40,off=400"}),
    "the neighbour is outside the target": Load(SERVER, {"hog": COMING}, "--comm web"),
    "four counters, so work is accesses": Load(SERVER, {"hog": COMING}, counters=4),
    "two counters, so work is CPU time": Load(
        SERVER, {"hog": COMING}, "-e cache-misses", counters=2
    ),
    "two thrashers": Load(SERVER, {"hog": COMING, "boar": THRASHER + ",on=120,off=200"}),
    "a neighbour is a victim too": Load(SERVER, {"hog": COMING, "api": SERVER}),
    "another core; the victim never waits": Load(BUSY, {"hog": COMING + ",cpu=1"}),
    "another core; 170 us slices": Load(SERVER, {"hog": COMING + ",cpu=1"}),
}

NO_EFFECT = {
    "new work, and a steady logger": Load(NEW_WORK, {"log": LOGGER}),
    "new work, and a logger that comes and goes": Load(NEW_WORK, {"log": LOGGER + ",on=80,off=80"}),
    "the victim's misses surge": Load(
        SERVER + ",surge=32,on=80,off=80,lull=100", {"spin": SPINNER}
    ),
    "they surge for seconds": Load(
        SERVER + ",surge=32,on=1500,off=1500,lull=100", {"spin": SPINNER}
    ),
    "its traffic comes and goes": Load(NEW_WORK + ",on=200,off=200,lull=10", {"spin": SPINNER}),
}

BYSTANDERS = {
    "a steady bystander": Load(SERVER, {"hog": COMING, "by": BYSTANDER}),
    "a bystander that comes and goes": Load(
        SERVER, {"hog": COMING, "by": BYSTANDER + ",on=100,off=60"}
    ),
    "a bystander that comes with the thrasher": Load(
        SERVER, {"hog": COMING + ",traffic=7", "by": BYSTANDER + ",on=80,off=80,traffic=7"}
    ),
}

STEADY = {
    "a steady thrasher; 170 us slices": Load(SERVER, {"hog": THRASHER}),
    "a steady thrasher; 100 us slices": Load(SERVER + ",loads=48", {"hog": THRASHER}),
    "a steady thrasher; the victim never waits": Load(BUSY, {"hog": THRASHER + ",cpu=1"}),
}

SURGING = SERVER + ",surge=32,on=80,off=80,lull=100,traffic=7"
SAME_TRAFFIC = {
    "the same traffic; a small neighbour": Load(
        SURGING, {"log": LOGGER + ",on=80,off=80,traffic=7"}
    ),
    "the same traffic; one that misses as much": Load(
        SURGING, {"peer": "lines=16,loads=16,fresh=32,pause=1000,on=80,off=80,traffic=7"}
    ),
}
