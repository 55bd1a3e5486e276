package main

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/rigger-dev/rigger/api/v1alpha1"
)

// printStatus shows a Session's tree, limits and answer. What a model wrote is
// quoted, so that it cannot reach the terminal as control codes.
func printStatus(out io.Writer, status v1alpha1.SessionStatus) error {
	tombstones := map[string]string{}
	for _, tombstone := range status.Tombstones {
		tombstones[tombstone.ID] = "tombstone: " + tombstone.Reason
	}
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(w, "lead")
	// The sample's depth of 2 allows children but no grandchildren.
	for i, child := range status.Children {
		branch := "├─"
		if i == len(status.Children)-1 {
			branch = "└─"
		}
		line := fmt.Sprintf("%s %s %q\t%s\t%s\t%s", branch, child.Loop, child.Name, child.Outcome, child.State, tombstones[child.ID])
		fmt.Fprintln(w, strings.TrimRight(line, "\t"))
	}
	fmt.Fprintf(w, "\nquota\t%d of %d children\n", status.Quota.Used, status.Quota.Limit)
	fmt.Fprintf(w, "usage\t%d model calls, %d tokens\n", status.Usage.ModelCalls, status.Usage.InputTokens+status.Usage.OutputTokens)
	fmt.Fprintf(w, "answer\t%q\n", status.Output)
	return w.Flush()
}
