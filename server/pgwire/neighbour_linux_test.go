package pgwire

import (
	"runtime"
	"testing"

	"golang.org/x/sys/unix"
)

func TestMovesThatDoNotPayBecomeRare(t *testing.T) {
	var n neighbour
	moves := func(requests, stay int) (count int) {
		for range requests {
			if n.isDue() {
				count, n.stay = count+1, stay
			}
		}
		return count
	}
	if got := moves(100, payingStay); got != 100 {
		t.Errorf("%d of 100 moves were made, although each paid", got)
	}
	if got := moves(10*longestPause, 0); got < 10 || got > 25 {
		t.Errorf("%d moves were made in vain, want one in %d requests after the first few", got, longestPause)
	}
	if got := moves(longestPause+100, payingStay); got < 100 {
		t.Errorf("only %d moves were made once they paid again", got)
	}
}

func TestAMoveKeepsToTheCoresThatAreAllowed(t *testing.T) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	var before, after unix.CPUSet
	if err := unix.SchedGetaffinity(0, &before); err != nil {
		t.Fatal(err)
	}
	for core := -1; core < 2048; core++ {
		if want := core >= 0 && before.IsSet(core); moveTo(core) != want {
			t.Errorf("moving to core %d did not report %v", core, want)
		}
		if err := unix.SchedGetaffinity(0, &after); err != nil || after != before {
			t.Fatalf("after moving to core %d, the thread may use %v: %v", core, after, err)
		}
	}
}
