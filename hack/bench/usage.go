package main

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"regexp"
	"strconv"
	"time"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
)

const mebibyte = 1 << 20

// usage is what the manager has used so far, by its own metrics.
type usage struct {
	cpu                    time.Duration
	residentMiB, heapMiB   float64
	goroutines, reconciles float64
	err                    error
}

func (l *lab) usage(ctx context.Context) usage {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, l.manager().MetricsURL(), http.NoBody)
	if err != nil {
		return usage{err: err}
	}
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return usage{err: err}
	}
	defer resp.Body.Close()
	parser := expfmt.NewTextParser(model.UTF8Validation)
	families, err := parser.TextToMetricFamilies(resp.Body)
	sum := func(name string) (total float64) {
		if families[name] == nil && err == nil {
			err = fmt.Errorf("the manager has no metric %s", name)
		}
		for _, metric := range families[name].GetMetric() {
			total += metric.GetCounter().GetValue() + metric.GetGauge().GetValue()
		}
		return total
	}
	u := usage{
		cpu:         time.Duration(sum("process_cpu_seconds_total") * float64(time.Second)),
		residentMiB: sum("process_resident_memory_bytes") / mebibyte,
		heapMiB:     sum("go_gc_heap_live_bytes") / mebibyte,
		goroutines:  sum("go_goroutines"),
		reconciles:  sum("controller_runtime_reconcile_total"),
	}
	u.err = err
	return u
}

var highWaterMark = regexp.MustCompile(`VmHWM:\s*(\d+) kB`)

// peakMemory is the most that the manager has had resident. Only Linux tells.
func (l *lab) peakMemory() string {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", l.manager().PID()))
	match := highWaterMark.FindSubmatch(status)
	if match == nil {
		return "unknown"
	}
	kib, _ := strconv.Atoi(string(match[1]))
	return fmt.Sprint(kib>>10, " MiB")
}
