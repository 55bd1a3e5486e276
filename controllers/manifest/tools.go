package manifest

import (
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/rigger-dev/rigger/api/v1alpha1"
	"github.com/rigger-dev/rigger/runtime/loop"
	"github.com/rigger-dev/rigger/runtime/tool"
	"github.com/rigger-dev/rigger/runtime/tool/mcp"
)

const kindInvalidTools = string(loop.DefinitionInvalidTools)

// ToolSets returns the MCP servers of a Loop that CheckLoop passes, in order.
func ToolSets(servers []v1alpha1.MCPServer, env Environment) []tool.Set {
	return newAssembly(env).translator().toolSets(servers)
}

// toolSets returns the servers that are sound, and reports the others.
func (t *translator) toolSets(servers []v1alpha1.MCPServer) []tool.Set {
	var sets []tool.Set
	seen := map[string]bool{}
	for i, server := range servers {
		path := specPath.Child("mcpServers").Index(i)
		before := len(t.problems)
		if blank(server.Name) || seen[server.Name] {
			t.invalid(kindInvalidTools, path.Child("name"), "%q is blank or used twice; give each server a name of its own", server.Name)
		}
		seen[server.Name] = true
		config := t.mcpConfig(path, server)
		if len(t.problems) > before {
			continue
		}
		set, err := mcp.New(config)
		if err != nil {
			t.invalid(kindInvalidTools, path.Child("tools"), "%v", err)
			continue
		}
		sets = append(sets, set)
		t.addresses["mcp/"+server.Name] = address(server.Endpoint)
	}
	return sets
}

func (t *translator) mcpConfig(path *field.Path, server v1alpha1.MCPServer) mcp.Config {
	t.checkEndpoint(path, server.Endpoint)
	config := mcp.Config{
		Name:      server.Name,
		Endpoint:  t.connect(server.Endpoint),
		Transport: mcp.Transport(server.Transport),
		Timeout:   t.duration(path.Child("timeout"), server.Timeout),
	}
	for i, entry := range server.Tools {
		config.Tools = append(config.Tools, t.rule(path.Child("tools").Index(i), entry))
	}
	return config
}

func (t *translator) rule(path *field.Path, entry v1alpha1.Tool) mcp.Rule {
	if err := mcp.ValidatePattern(entry.Name); err != nil {
		t.invalid(kindInvalidTools, path.Child("name"), "%v", err)
	}
	policy := tool.Policy{
		Approval:        tool.Approval(entry.Approval),
		ApprovalTimeout: t.duration(path.Child("approvalTimeout"), entry.ApprovalTimeout),
		Idempotent:      entry.Idempotent,
		MaxCalls:        t.count(kindInvalidTools, path.Child("maxCalls"), entry.MaxCalls),
	}
	if entry.Approval == v1alpha1.ApprovalNever {
		policy.Approval = tool.ApprovalNever
	}
	if policy.ApprovalTimeout > 0 && policy.Approval == tool.ApprovalNever {
		t.invalid(kindInvalidTools, path.Child("approvalTimeout"), "this tool needs no approval; set approval to Always or Classify, or remove the timeout")
	}
	return mcp.Rule{Name: entry.Name, Policy: policy}
}
