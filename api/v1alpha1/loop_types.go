package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// Loop defines one agent: its instructions, model, tools and the Loops that it
// may delegate to. It runs only as part of a Rig.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:categories=rigger
// +kubebuilder:printcolumn:name="Model",type=string,JSONPath=`.spec.model.name`
// +kubebuilder:printcolumn:name="Delegates",type=string,JSONPath=`.spec.delegates`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Revision",type=string,JSONPath=`.status.policyRevision`,priority=1
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type Loop struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	// Spec defines the agent. An edit reaches new Sessions only.
	Spec LoopSpec `json:"spec,omitzero"`

	// Status reports whether the definition is sound, and its revision.
	// +structType=atomic
	// +kubebuilder:default={"observedGeneration":-1}
	Status LoopStatus `json:"status,omitzero"`
}

// LoopSpec defines an agent.
type LoopSpec struct {
	// Description is what a parent is told about this Loop when it chooses a delegate.
	// +kubebuilder:validation:MaxLength=4096
	Description string `json:"description,omitempty"`

	// Instructions are the system prompt.
	// +kubebuilder:validation:MaxLength=262144
	Instructions string `json:"instructions,omitempty"`

	// Model is the model that the agent runs on. It is optional where the Rig has
	// one, and takes the Rig's connection if it sets none.
	Model *Model `json:"model,omitempty"`

	// Delegates names the Loops that this one may start, and no other can be
	// started. Repeats are dropped.
	// +kubebuilder:validation:MaxItems=10000
	// +kubebuilder:validation:items:MaxLength=253
	Delegates []string `json:"delegates,omitempty"`

	// Delegation says what the agent may do with its children.
	Delegation Delegation `json:"delegation,omitzero"`

	// Modes are variants of this Loop that a parent may ask for.
	// +kubebuilder:validation:MaxItems=32
	Modes []Mode `json:"modes,omitempty"`

	// Runtimes is this Loop's catalog of other models for its delegates.
	// +kubebuilder:validation:MaxItems=256
	Runtimes []Runtime `json:"runtimes,omitempty"`

	// MCPServers are the remote servers whose tools the agent may call.
	// +kubebuilder:validation:MaxItems=32
	MCPServers []MCPServer `json:"mcpServers,omitempty"`

	// OutputSchema is a JSON Schema that the final answer must satisfy. At most 64 KiB.
	// +kubebuilder:pruning:PreserveUnknownFields
	OutputSchema *runtime.RawExtension `json:"outputSchema,omitempty"`

	// Limits bound each turn of the agent.
	Limits LoopLimits `json:"limits,omitzero"`

	// Remote makes this Loop an agent that runs elsewhere and speaks A2A. It
	// takes the place of every other field but description.
	Remote *Remote `json:"remote,omitempty"`
}

// Delegation says what an agent may do with its children.
type Delegation struct {
	// Style is SyncOnly (the default), which permits only a start that waits for
	// the answer, or Managed, which also permits background starts, messages,
	// listing and stopping.
	Style DelegationStyle `json:"style,omitempty"`
}

// DelegationStyle is a set of permitted delegation operations.
// +kubebuilder:validation:Enum=SyncOnly;Managed
type DelegationStyle string

// The delegation styles. An empty style is DelegationSyncOnly.
const (
	DelegationSyncOnly DelegationStyle = "SyncOnly"
	DelegationManaged  DelegationStyle = "Managed"
)

// Mode is a variant of a Loop.
type Mode struct {
	// Name is what a parent asks for. It is unique within the Loop.
	// +kubebuilder:validation:MaxLength=64
	Name string `json:"name,omitempty"`

	// Description is what a parent is told about the mode.
	// +kubebuilder:validation:MaxLength=4096
	Description string `json:"description,omitempty"`

	// Instructions are appended to the Loop's.
	// +kubebuilder:validation:MaxLength=65536
	Instructions string `json:"instructions,omitempty"`

	// Model replaces the Loop's model, and inherits from it.
	Model *Model `json:"model,omitempty"`

	// Tools narrows the Loop's MCP tools to these names or globs. Without it the
	// mode keeps them all, and an empty list leaves it none.
	// +kubebuilder:validation:MaxItems=256
	// +kubebuilder:validation:items:MaxLength=128
	Tools []string `json:"tools,omitzero"`
}

// Runtime is a model that a parent may choose for one of its delegates.
type Runtime struct {
	// Delegate is the Loop that the entry is for. It must be among the delegates.
	// +kubebuilder:validation:MaxLength=253
	Delegate string `json:"delegate,omitempty"`

	// Name is what the parent asks for. It is unique for the delegate.
	// +kubebuilder:validation:MaxLength=64
	Name string `json:"name,omitempty"`

	// Model is the model that the child runs on, and needs a name. If it sets no
	// connection it takes the Rig's, or this Loop's where the Rig has none.
	Model Model `json:"model,omitzero"`

	// Efforts are the reasoning efforts that the parent may ask for.
	// +kubebuilder:validation:MaxItems=16
	// +kubebuilder:validation:items:MaxLength=64
	Efforts []string `json:"efforts,omitempty"`
}

// MCPServer is a remote MCP server and the tools of it that may be used.
type MCPServer struct {
	// Name is unique within the Loop.
	// +kubebuilder:validation:MaxLength=64
	Name string `json:"name,omitempty"`

	Endpoint `json:",inline"`

	// Transport is StreamableHTTP (the default), or SSE for older servers.
	Transport MCPTransport `json:"transport,omitempty"`

	// Timeout bounds one tool call, such as "30s". The default is 5m.
	Timeout Duration `json:"timeout,omitempty"`

	// Tools is the allowlist: no other tool of the server is offered or called.
	// +kubebuilder:validation:MaxItems=256
	Tools []Tool `json:"tools,omitempty"`
}

// MCPTransport is a way to speak MCP over HTTP.
// +kubebuilder:validation:Enum=StreamableHTTP;SSE
type MCPTransport string

// The transports. An empty one is TransportStreamableHTTP.
const (
	TransportStreamableHTTP MCPTransport = "StreamableHTTP"
	TransportSSE            MCPTransport = "SSE"
)

// Tool allows the tools that match a name, and says how they may be used.
type Tool struct {
	// Name is a tool's name, or a glob such as "get_*". An exact name wins over
	// globs, and among globs the strictest of each setting holds.
	// +kubebuilder:validation:MaxLength=128
	Name string `json:"name,omitempty"`

	// Idempotent lets a call that was in flight at a crash be sent again.
	// Otherwise the model is told that its outcome is unknown.
	Idempotent bool `json:"idempotent,omitempty"`

	// Approval is Never (the default), Always, which holds each call for a person,
	// or Classify, which lets the Rig's classifier approve it first.
	Approval ApprovalPolicy `json:"approval,omitempty"`

	// ApprovalTimeout denies a call that nobody has decided in this time, such as
	// "1h". Without it the call waits.
	ApprovalTimeout Duration `json:"approvalTimeout,omitempty"`

	// MaxCalls bounds the calls to each matching tool in one Session. 0 is no bound.
	MaxCalls int32 `json:"maxCalls,omitempty"`
}

// ApprovalPolicy says who must agree before a tool runs.
// +kubebuilder:validation:Enum=Never;Always;Classify
type ApprovalPolicy string

// The approval policies. An empty one is ApprovalNever.
const (
	ApprovalNever    ApprovalPolicy = "Never"
	ApprovalAlways   ApprovalPolicy = "Always"
	ApprovalClassify ApprovalPolicy = "Classify"
)

// LoopLimits bound a turn. 0 takes the default.
type LoopLimits struct {
	// Steps bounds the model calls of one turn. The default is 25.
	Steps int32 `json:"steps,omitempty"`

	// ParallelToolCalls bounds the MCP calls that run at once. The default is 8.
	ParallelToolCalls int32 `json:"parallelToolCalls,omitempty"`

	// ToolResultBytes is the size to which a tool's result is cut. The default is 65536.
	ToolResultBytes int32 `json:"toolResultBytes,omitempty"`
}

// Remote is an agent that runs elsewhere and speaks A2A.
type Remote struct {
	Endpoint `json:",inline"`

	// Timeout bounds one turn of the remote agent, such as "20m". The default is 1h.
	Timeout Duration `json:"timeout,omitempty"`
}

// LoopStatus is the observed state of a Loop.
type LoopStatus struct {
	// ObservedGeneration is the generation that this status describes.
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`

	// PolicyRevision is a hash of all in the spec that changes behaviour or
	// authority. What the Loop inherits is covered by each Rig's revision.
	PolicyRevision string `json:"policyRevision,omitempty"`

	// Conditions are Ready and, while the spec is invalid, Stalled.
	// +listType=map
	// +listMapKey=type
	// +kubebuilder:validation:MaxItems=16
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// LoopList is a list of Loops.
// +kubebuilder:object:root=true
type LoopList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`

	// +required
	Items []Loop `json:"items"`
}
