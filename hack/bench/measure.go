package main

import (
	"errors"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
)

func timed(do func() error) (time.Duration, error) {
	began := time.Now()
	err := do()
	return time.Since(began), err
}

// compare prints the median times of something on a small input and a large one.
func compare[T any](name string, small, large T, measure func(T) (time.Duration, error)) error {
	first, smallErr := medianOf(31, func() (time.Duration, error) { return measure(small) })
	second, largeErr := medianOf(11, func() (time.Duration, error) { return measure(large) })
	row(name, "%.1f ms, %.1f ms", millis(first), millis(second))
	return errors.Join(smallErr, largeErr)
}

func inParallel(n, atOnce int, do func(i int) error) error {
	var group errgroup.Group
	group.SetLimit(atOnce)
	for i := range n {
		group.Go(func() error { return do(i) })
	}
	return group.Wait()
}

// medianOf times something n times, one at a time.
func medianOf(n int, measure func() (time.Duration, error)) (median time.Duration, err error) {
	times := make([]time.Duration, n)
	for i := 0; i < n && err == nil; i++ {
		times[i], err = measure()
	}
	return percentile(times, 50), err
}

func percentile[T time.Duration | float64](values []T, p int) T {
	slices.Sort(values)
	return values[len(values)*p/100]
}

func millis(d time.Duration) float64 { return d.Seconds() * 1000 }
