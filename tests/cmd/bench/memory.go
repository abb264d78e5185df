package main

import (
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"time"
)

var highWaterMark = regexp.MustCompile(`VmHWM:\s*(\d+) kB`)

// peakMemory runs run, and returns the largest resident size in MB that an awslbc plugin started
// by it has had. It reads Linux's high-water mark, and elsewhere returns 0.
func peakMemory(run func()) (peak float64) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		run()
	}()
	for {
		select {
		case <-done:
			return peak
		case <-time.After(100 * time.Millisecond):
		}
		for _, cli := range children(strconv.Itoa(os.Getpid()), "bin/pulumi ") {
			for _, plugin := range children(cli, "pulumi-resource-awslbc") {
				status, _ := os.ReadFile("/proc/" + plugin + "/status")
				if match := highWaterMark.FindSubmatch(status); match != nil {
					kilobytes, _ := strconv.ParseFloat(string(match[1]), 64)
					peak = max(peak, kilobytes*1024/1e6)
				}
			}
		}
	}
}

func children(parent, pattern string) []string {
	pids, _ := exec.Command("pgrep", "-P", parent, "-f", pattern).Output()
	return strings.Fields(string(pids))
}
