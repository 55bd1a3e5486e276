package conformance

import (
	"testing"

	anthropicsdk "github.com/anthropics/anthropic-sdk-go/v2"
	anthropicoption "github.com/anthropics/anthropic-sdk-go/v2/option"
	openaisdk "github.com/openai/openai-go/v3"
	openaioption "github.com/openai/openai-go/v3/option"
	responsessdk "github.com/openai/openai-go/v3/responses"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rigger-dev/rigger/runtime/inference"
	"github.com/rigger-dev/rigger/runtime/inference/scripted"
)

// The clients are tested against the scripted server, so the server is tested
// against the SDKs' own types: a field misspelt on both sides would fail here.

func sdkFixture(t *testing.T) (url string, check func(text, arguments string, outputTokens int64)) {
	t.Helper()
	model := replies(inference.Reply{Message: assistant("So.", call("b", "t", `{"n":1}`)), Usage: inference.Usage{OutputTokens: 7}})
	want := ask(assistant("", call("a", "t", "{}")), result("a", "ok"))
	want.System, want.Model = "Be brief.", inference.Model{Name: "m", MaxOutputTokens: 9, Effort: "low"}
	want.Tools = []inference.ToolSpec{{Name: "t", Schema: []byte(`{"type":"object"}`)}}
	return listen(t, model), func(text, arguments string, outputTokens int64) {
		assert.Equal(t, []scripted.Request{{Request: want}}, model.Requests())
		assert.Equal(t, []any{"So.", `{"n":1}`, int64(7)}, []any{text, arguments, outputTokens})
	}
}

func TestScriptedServerSpeaksChatAsTheSDKDoes(t *testing.T) {
	url, check := sdkFixture(t)
	service := openaisdk.NewChatCompletionService(openaioption.WithBaseURL(url), openaioption.WithAPIKey(key))
	stream := service.NewStreaming(t.Context(), openaisdk.ChatCompletionNewParams{
		Model: "m", MaxCompletionTokens: openaisdk.Int(9), ReasoningEffort: "low",
		Tools: []openaisdk.ChatCompletionToolUnionParam{openaisdk.ChatCompletionFunctionTool(
			openaisdk.FunctionDefinitionParam{Name: "t", Parameters: map[string]any{"type": "object"}})},
		Messages: []openaisdk.ChatCompletionMessageParamUnion{
			openaisdk.SystemMessage("Be brief."), openaisdk.UserMessage("Go."),
			{OfAssistant: &openaisdk.ChatCompletionAssistantMessageParam{ToolCalls: []openaisdk.ChatCompletionMessageToolCallUnionParam{{
				OfFunction: &openaisdk.ChatCompletionMessageFunctionToolCallParam{
					ID: "a", Function: openaisdk.ChatCompletionMessageFunctionToolCallFunctionParam{Name: "t", Arguments: "{}"},
				},
			}}}},
			openaisdk.ToolMessage("ok", "a"),
		},
	})
	var got openaisdk.ChatCompletionAccumulator
	for stream.Next() {
		require.True(t, got.AddChunk(stream.Current()))
	}
	require.NoError(t, stream.Err())
	msg := got.Choices[0].Message
	check(msg.Content, msg.ToolCalls[0].Function.Arguments, got.Usage.CompletionTokens)
}

func TestScriptedServerSpeaksResponsesAsTheSDKDoes(t *testing.T) {
	url, check := sdkFixture(t)
	service := responsessdk.NewResponseService(openaioption.WithBaseURL(url), openaioption.WithAPIKey(key))
	output := responsessdk.ResponseInputItemFunctionCallOutputParam{CallID: openaisdk.String("a")}
	output.Output.OfString = openaisdk.String("ok")
	stream := service.NewStreaming(t.Context(), responsessdk.ResponseNewParams{
		Model: "m", Instructions: openaisdk.String("Be brief."), MaxOutputTokens: openaisdk.Int(9),
		Reasoning: openaisdk.ReasoningParam{Effort: "low"},
		Tools:     []responsessdk.ToolUnionParam{responsessdk.ToolParamOfFunction("t", map[string]any{"type": "object"}, false)},
		Input: responsessdk.ResponseNewParamsInputUnion{OfInputItemList: responsessdk.ResponseInputParam{
			responsessdk.ResponseInputItemParamOfMessage("Go.", "user"),
			responsessdk.ResponseInputItemParamOfFunctionCall("{}", "a", "t"),
			{OfFunctionCallOutput: &output},
		}},
	})
	var got responsessdk.Response
	for stream.Next() {
		got = stream.Current().Response
	}
	require.NoError(t, stream.Err())
	check(got.OutputText(), got.Output[1].AsFunctionCall().Arguments, got.Usage.OutputTokens)
}

func TestScriptedServerSpeaksMessagesAsTheSDKDoes(t *testing.T) {
	url, check := sdkFixture(t)
	service := anthropicsdk.NewMessageService(anthropicoption.WithBaseURL(url), anthropicoption.WithAPIKey(key))
	stream := service.NewStreaming(t.Context(), anthropicsdk.MessageNewParams{
		Model: "m", MaxTokens: 9, OutputConfig: anthropicsdk.OutputConfigParam{Effort: "low"},
		System: []anthropicsdk.TextBlockParam{{Text: "Be brief."}},
		Tools: []anthropicsdk.ToolUnionParam{{OfTool: &anthropicsdk.ToolParam{
			Name: "t", InputSchema: anthropicsdk.ToolInputSchemaParam{Type: "object"},
		}}},
		Messages: []anthropicsdk.MessageParam{
			anthropicsdk.NewUserMessage(anthropicsdk.NewTextBlock("Go.")),
			anthropicsdk.NewAssistantMessage(anthropicsdk.NewToolUseBlock("a", struct{}{}, "t")),
			anthropicsdk.NewUserMessage(anthropicsdk.NewToolResultBlock("a", "ok", false)),
		},
	})
	var got anthropicsdk.Message
	for stream.Next() {
		require.NoError(t, got.Accumulate(stream.Current()))
	}
	require.NoError(t, stream.Err())
	check(got.Content[0].Text, string(got.Content[1].Input), got.Usage.OutputTokens)
}
