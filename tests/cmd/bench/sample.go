package main

import (
	"fmt"
	"slices"
)

// A sample holds the seconds that each run of a command took.
type sample []float64

func (s sample) median() float64 { return slices.Sorted(slices.Values(s))[len(s)/2] }

// spread returns the quartiles, which for up to four runs are the shortest and the longest.
func (s sample) spread() (low, high float64) {
	sorted, quarter := slices.Sorted(slices.Values(s)), (len(s)-1)/4
	return sorted[quarter], sorted[len(s)-1-quarter]
}

func (s sample) String() string {
	low, high := s.spread()
	return fmt.Sprintf("%.2f s (%.2f–%.2f)", s.median(), low, high)
}

// against gives the ratio of the medians, or calls it a tie if the spreads overlap.
func (s sample) against(other sample) string {
	low, high := s.spread()
	if otherLow, otherHigh := other.spread(); low <= otherHigh && otherLow <= high {
		return "tie"
	}
	return fmt.Sprintf("%.2f", s.median()/other.median())
}

func atMost(what string, got, limit float64) error {
	if got <= limit {
		return nil
	}
	return fmt.Errorf("missed target: %s is %.3g, and should be at most %g", what, got, limit)
}
