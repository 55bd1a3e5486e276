package core

import (
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/rigger-dev/rigger/runtime/tool"
)

// operations maps the delegation tools to what they do.
var operations = map[string]tool.DelegateOperation{
	tool.StartAgent:   tool.DelegateStart,
	tool.MessageAgent: tool.DelegateSend,
	tool.ListAgents:   tool.DelegateStatus,
	tool.StopAgent:    tool.DelegateInterrupt,
}

func messageField(operation tool.DelegateOperation) string {
	if operation == tool.DelegateStart {
		return "instructions"
	}
	return "message"
}

// parseRequest reads a model's arguments as far as it can, so that the checks
// which come before that of the arguments can still run.
func parseRequest(operation tool.DelegateOperation, arguments string) (tool.DelegateRequest, error) {
	req := tool.DelegateRequest{Operation: operation}
	var r argumentReader
	if json.Unmarshal([]byte(arguments), &r.fields) != nil || r.fields == nil {
		return req, errors.New("they must be one JSON object")
	}
	switch operation {
	case tool.DelegateStart:
		r.read("agent_type", "a string", &req.Agent)
		r.read("name", "a string", &req.Name)
		r.read("agent_mode", "a string", &req.Mode)
		r.read("runtime", "a string", &req.Runtime.Name)
		r.read("effort", "a string", &req.Runtime.Effort)
		r.readMessage(&req)
	case tool.DelegateSend:
		r.read("agent_id", "a string", &req.DelegateID)
		r.readMessage(&req)
	case tool.DelegateStatus:
		r.read("agent_id", "a string", &req.DelegateID)
		r.read("after", "a string", &req.After)
	case tool.DelegateInterrupt:
		r.read("agent_id", "a string", &req.DelegateID)
		r.read("close", "true or false", &req.Close)
	}
	return req, r.err
}

type argumentReader struct {
	fields map[string]json.RawMessage
	err    error
}

// read takes null and "" to mean absent, as models often send them so.
func (r *argumentReader) read(name, want string, into any) {
	raw := r.fields[name]
	if raw != nil && string(raw) != `""` && json.Unmarshal(raw, into) != nil && r.err == nil {
		r.err = fmt.Errorf("%s must be %s", name, want)
	}
}

func (r *argumentReader) readMessage(req *tool.DelegateRequest) {
	wait, seconds := true, 0.0
	r.read(messageField(req.Operation), "a string", &req.Message)
	r.read("wait_for_response", "true or false", &wait)
	r.read("timeout_seconds", "a number", &seconds)
	req.Background = !wait
	// Clamped to just outside the bounds, so that it cannot overflow into them.
	req.Timeout = time.Duration(min(max(seconds, -1), maxTimeout.Seconds()+1) * float64(time.Second))
}
