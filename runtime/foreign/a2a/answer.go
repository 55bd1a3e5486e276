package a2a

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	sdk "github.com/a2aproject/a2a-go/v2/a2a"

	"github.com/rigger-dev/rigger/runtime/endpoint"
	"github.com/rigger-dev/rigger/runtime/foreign"
)

var failures = map[sdk.TaskState]string{
	sdk.TaskStateFailed:       "the remote task failed",
	sdk.TaskStateRejected:     "the remote agent rejected the task",
	sdk.TaskStateCanceled:     "the remote task was cancelled",
	sdk.TaskStateAuthRequired: "the remote agent asks for further credentials",
}

// answer describes a settled turn.
func (t *turn) answer() foreign.Answer {
	answer := foreign.Answer{Next: foreign.Task{ContextID: t.task.ContextID}}
	var message string
	if t.status.Message != nil {
		message = render(t.status.Message.Parts)
	}
	if cause, failed := failures[t.status.State]; failed {
		answer.Text, answer.Failed = join(": ", cause, message), true
		return answer
	}
	if t.status.State == sdk.TaskStateInputRequired {
		answer.Next.ID = t.task.ID
	}
	answer.Text = cmp.Or(join("\n\n", append(t.output.texts(), message)...), t.said)
	return answer
}

// join skips empty texts, and one that repeats the text before it.
func join(separator string, texts ...string) string {
	return strings.Join(slices.Compact(slices.DeleteFunc(texts, func(s string) bool { return s == "" })), separator)
}

// output gathers the text of a task's artifacts. The SDK's own helper copies the
// whole task for every chunk.
type output struct {
	order []*strings.Builder
	byID  map[sdk.ArtifactID]*strings.Builder
	size  int
}

func (o *output) add(artifact *sdk.Artifact, appended bool) {
	if o.byID == nil {
		o.byID = map[sdk.ArtifactID]*strings.Builder{}
	}
	text := o.byID[artifact.ID]
	if text == nil || artifact.ID == "" && !appended {
		text = &strings.Builder{}
		o.byID[artifact.ID] = text
		o.order = append(o.order, text)
	}
	if !appended {
		o.size -= text.Len()
		text.Reset()
	}
	n, _ := text.WriteString(render(artifact.Parts))
	o.size += n
}

func (o *output) check() error {
	if o.size > endpoint.MaxResponseBytes {
		return fmt.Errorf("%w: the answer is larger than %d MiB", endpoint.ErrRefused, endpoint.MaxResponseBytes>>20)
	}
	return nil
}

func (o *output) texts() []string {
	texts := make([]string, len(o.order))
	for i, text := range o.order {
		texts[i] = text.String()
	}
	return texts
}

// render joins text parts as they are, since a stream splits text anywhere. Any
// other part gets a line of its own.
func render(parts sdk.ContentParts) string {
	var text strings.Builder
	afterText := true
	for i, part := range parts {
		_, isText := part.Content.(sdk.Text)
		if i > 0 && (!isText || !afterText) {
			text.WriteByte('\n')
		}
		afterText = isText
		text.WriteString(renderPart(part))
	}
	return text.String()
}

func renderPart(part *sdk.Part) string {
	switch content := part.Content.(type) {
	case sdk.Data:
		data, _ := json.Marshal(content.Value) // It was decoded from JSON.
		return string(data)
	case sdk.URL:
		return fmt.Sprintf("[%s: %s]", join(" ", "file", part.Filename), content)
	case sdk.Raw:
		if strings.HasPrefix(part.MediaType, "text/") {
			return string(content)
		}
		return fmt.Sprintf("[%s omitted: %s, %d bytes]", join(" ", "file", part.Filename), part.MediaType, len(content))
	default:
		return part.Text()
	}
}
