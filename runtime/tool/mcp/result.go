package mcp

import (
	"encoding/json"
	"fmt"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/rigger-dev/rigger/runtime/tool"
)

// render turns a reply into text. What cannot be text is named in its place.
func render(reply *sdk.CallToolResult) tool.Result {
	if reply.NeedsInput() {
		return tool.Result{IsError: true, Text: "the tool asks its client for input, which an unattended agent cannot give"}
	}
	parts := make([]string, 0, len(reply.Content)+1)
	for _, content := range reply.Content {
		parts = append(parts, renderContent(content))
	}
	if reply.StructuredContent != nil && !mirrored(reply) {
		data, _ := json.Marshal(reply.StructuredContent) // It was decoded from JSON.
		parts = append(parts, string(data))
	}
	return tool.Result{Text: strings.Join(parts, "\n"), IsError: reply.IsError}
}

func renderContent(content sdk.Content) string {
	switch c := content.(type) {
	case *sdk.TextContent:
		return c.Text
	case *sdk.ImageContent:
		return omitted("image", c.MIMEType, c.Data)
	case *sdk.AudioContent:
		return omitted("audio", c.MIMEType, c.Data)
	case *sdk.ResourceLink:
		return strings.TrimSpace(fmt.Sprintf("[link to %s: %s] %s", c.Name, c.URI, c.Description))
	case *sdk.EmbeddedResource:
		if c.Resource == nil {
			break
		}
		if len(c.Resource.Blob) > 0 {
			return omitted("resource "+c.Resource.URI, c.Resource.MIMEType, c.Resource.Blob)
		}
		return fmt.Sprintf("[resource %s]\n%s", c.Resource.URI, c.Resource.Text)
	}
	return "[content of an unknown kind omitted]"
}

func omitted(what, mediaType string, data []byte) string {
	return fmt.Sprintf("[%s omitted: %s, %d bytes]", what, mediaType, len(data))
}
