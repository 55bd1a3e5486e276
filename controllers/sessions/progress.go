package sessions

import (
	"encoding/json"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/rigger-dev/rigger/api/v1alpha1"
	"github.com/rigger-dev/rigger/runtime/tool"
	"github.com/rigger-dev/rigger/runtime/view"
)

const (
	// maxProgressBytes is for the output and the lists, as JSON. The rest of the
	// 256 KiB is for the conditions and the counters.
	maxProgressBytes  = 224 << 10
	maxOutputBytes    = 32 << 10
	maxArgumentsBytes = 4 << 10
	maxListed         = 256
)

// progressOf is the part of status that comes from the journal. Whatever the
// session holds, it stays within its bounds and says where it was cut.
func progressOf(v view.Session, messages []v1alpha1.Message, storeID string) *v1alpha1.SessionStatus {
	status := &v1alpha1.SessionStatus{
		Revision:       v.Revision,
		Journal:        v1alpha1.JournalPosition{StoreID: storeID, Sequence: v.Sequence},
		StartTime:      timeOf(v.StartedAt),
		CompletionTime: timeOf(v.EndedAt),
		Quota:          v1alpha1.QuotaStatus{Limit: int32(v.Limits.Quota), Used: int32(v.QuotaUsed)},
		Depth:          v1alpha1.DepthStatus{Limit: int32(v.Limits.Depth), Reached: int32(v.DepthReached)},
		Usage: v1alpha1.Usage{
			ModelCalls: v.Usage.ModelCalls, ToolCalls: v.Usage.ToolCalls, InputTokens: v.Usage.InputTokens, OutputTokens: v.Usage.OutputTokens,
		},
		Refusals: make(map[string]int64, len(v.Refusals)),
	}
	for kind, count := range v.Refusals {
		status.Refusals[string(kind)] = count
	}
	status.Output, status.OutputTruncated = cutEncoded(v.Output, maxOutputBytes)

	// The lists take the room in order of need: what a person must act on comes first.
	room := maxProgressBytes - encodedSize(status.Output)
	children := v.Children()
	working := matching(children, func(a view.Agent) bool { return a.State == tool.AgentWorking })
	resting := matching(children, func(a view.Agent) bool { return a.State != tool.AgentWorking })
	closed := matching(children, func(a view.Agent) bool { return a.Tombstone != nil })
	accepted := worthListing(v.AcceptedMessages, messages)

	status.PendingApprovals = fit(&room, maxListed, v.Approvals, approvalOf)
	status.Children = fit(&room, maxListed, working, childOf)
	status.AcceptedMessages = fit(&room, len(accepted), accepted, func(id string) string { return id })
	status.Tombstones = fit(&room, maxListed, closed, tombstoneOf)
	status.Children = append(status.Children, fit(&room, maxListed-len(status.Children), resting, childOf)...)

	slices.Reverse(status.AcceptedMessages)
	slices.SortFunc(status.Children, func(a, b v1alpha1.Child) int { return strings.Compare(a.ID, b.ID) })
	status.PendingApprovalsTruncated = len(status.PendingApprovals) < len(v.Approvals)
	status.AcceptedMessagesTruncated = len(status.AcceptedMessages) < len(v.AcceptedMessages)
	status.TombstonesTruncated = len(status.Tombstones) < len(closed)
	status.ChildrenTruncated = len(status.Children) < len(children)
	return status
}

// worthListing returns, newest first, the accepted ids that are recent or still in
// the spec. With all of them, each turn of a conversation would cost more than the last.
func worthListing(accepted []string, messages []v1alpha1.Message) (ids []string) {
	inSpec := make(map[string]bool, len(messages))
	for _, message := range messages {
		inSpec[message.ID] = true
	}
	for _, id := range slices.Backward(accepted) {
		if len(ids) < maxListed || inSpec[id] {
			ids = append(ids, id)
		}
	}
	return ids
}

func childOf(a view.Agent) v1alpha1.Child {
	return v1alpha1.Child{
		ID: string(a.ID), ParentID: string(a.Parent), Name: oneLine(a.Name), Loop: string(a.Loop),
		Depth: int32(a.Depth), State: string(a.State), Outcome: string(a.Outcome),
	}
}

func tombstoneOf(a view.Agent) v1alpha1.Tombstone {
	return v1alpha1.Tombstone{ID: string(a.ID), Loop: string(a.Loop), Reason: string(a.Tombstone.Reason), Time: *timeOf(a.Tombstone.Time)}
}

func approvalOf(a view.Approval) v1alpha1.PendingApproval {
	approval := v1alpha1.PendingApproval{ID: a.ID, AgentID: string(a.Agent), Loop: string(a.Loop), Tool: oneLine(a.Tool)}
	approval.Arguments, approval.ArgumentsTruncated = cutEncoded(a.Arguments, maxArgumentsBytes)
	return approval
}

func matching(agents []view.Agent, keep func(view.Agent) bool) []view.Agent {
	return slices.DeleteFunc(slices.Clone(agents), func(a view.Agent) bool { return !keep(a) })
}

// fit converts items from the front for as long as there is room, and takes it.
func fit[From, To any](room *int, most int, items []From, convert func(From) To) (fitted []To) {
	for _, item := range items[:min(most, len(items))] {
		converted := convert(item)
		size := encodedSize(converted) + len(",")
		if size > *room {
			break
		}
		*room -= size
		fitted = append(fitted, converted)
	}
	return fitted
}

func encodedSize(value any) int {
	data, _ := json.Marshal(value) // Strings and API types always encode.
	return len(data)
}

// cut fits text in limit bytes without splitting a character.
func cut(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	// The copy lets go of the whole, which may have megabytes.
	return strings.Clone(strings.ToValidUTF8(text[:limit], ""))
}

// cutEncoded also keeps JSON's escapes, of up to six bytes each, from more than
// doubling the text.
func cutEncoded(text string, limit int) (string, bool) {
	kept := cut(text, limit)
	for encodedSize(kept) > 2*limit {
		kept = cut(kept, len(kept)*3/4)
	}
	return kept, len(kept) < len(text)
}

// timeOf rounds as the API does, so that a time that was read back compares equal.
func timeOf(t time.Time) *metav1.Time {
	if t.IsZero() {
		return nil
	}
	return new(metav1.NewTime(t.Truncate(time.Second)))
}
