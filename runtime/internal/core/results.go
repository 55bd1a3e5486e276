package core

import (
	"github.com/rigger-dev/rigger/runtime/internal/state"
	"github.com/rigger-dev/rigger/runtime/internal/text"
	"github.com/rigger-dev/rigger/runtime/tool"
)

// maxResultBytes bounds an answer as the parent's model gets it.
const maxResultBytes = 256 << 10

// receipt is the result of a request that has no answer yet.
func receipt(r *state.Request) tool.DelegateResult {
	return tool.DelegateResult{AgentID: r.Child.ID, Name: r.Child.Start.Name, State: r.Child.State(), DeliveryStatus: r.Delivery}
}

// answerTo cuts the response until the result fits, JSON's escapes included.
func answerTo(r *state.Request, status tool.ResponseStatus, response string) tool.DelegateResult {
	result := receipt(r)
	result.ResponseStatus, result.Response = status, text.Head(response, maxResultBytes)
	for {
		result.Truncated = len(result.Response) < len(response)
		size := len(handBack(result))
		if size <= maxResultBytes {
			return result
		}
		result.Response = text.Head(result.Response, int(int64(len(result.Response))*maxResultBytes/int64(size)))
	}
}

func handBack(result tool.DelegateResult) string {
	return `{"agent_result":` + encode(result) + `}`
}

// encodeResult gives a status the two fields of a list, even when it is empty.
func encodeResult(operation tool.DelegateOperation, result tool.DelegateResult) string {
	if operation != tool.DelegateStatus {
		return encode(result)
	}
	return encode(struct {
		Agents    []tool.DelegateInfo `json:"agents"`
		Truncated bool                `json:"truncated"`
	}{result.Agents, result.Truncated})
}

func encode(value any) string {
	data, err := text.JSON(value)
	if err != nil {
		panic(err) // Only the core's own plain values come here.
	}
	return string(data)
}
