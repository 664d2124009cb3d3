package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"time"
)

// memory reads a figure of Linux's /proc/PID/status in bytes, or gives 0 elsewhere.
func memory(pid int, figure string) int64 {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	match := regexp.MustCompile(figure + `:\s*(\d+) kB`).FindSubmatch(status)
	if match == nil {
		return 0
	}
	kilobytes, _ := strconv.ParseInt(string(match[1]), 10, 64)
	return kilobytes << 10
}

// peakDuring samples a process's own memory. That leaves out mapped files, which the system can take back at any time.
func peakDuring(pid int, work func()) int64 {
	done, result := make(chan struct{}), make(chan int64, 1)
	go func() {
		var peak int64
		for {
			peak = max(peak, memory(pid, "RssAnon"))
			select {
			case <-done:
				result <- peak
				return
			case <-time.After(50 * time.Millisecond):
			}
		}
	}()
	work()
	close(done)
	return <-result
}

// cpuTime adds up what Linux has counted for the present threads of a process, or gives 0 elsewhere.
func cpuTime(pid int) (total time.Duration) {
	threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", pid))
	for _, path := range threads {
		var spent time.Duration
		stat, _ := os.ReadFile(path)
		_, _ = fmt.Sscan(string(stat), &spent)
		total += spent
	}
	return total
}
