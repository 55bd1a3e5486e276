---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: loops.rigger.dev
spec:
  group: rigger.dev
  names:
    categories:
    - rigger
    kind: Loop
    listKind: LoopList
    plural: loops
    singular: loop
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.model.name
      name: Model
      type: string
    - jsonPath: .spec.delegates
      name: Delegates
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.policyRevision
      name: Revision
      priority: 1
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          Loop defines one agent: its instructions, model, tools and the Loops that it
          may delegate to. It runs only as part of a Rig.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: Spec defines the agent. An edit reaches new Sessions only.
            properties:
              delegates:
                description: |-
                  Delegates names the Loops that this one may start, and no other can be
                  started. Repeats are dropped.
                items:
                  maxLength: 253
                  type: string
                maxItems: 10000
                type: array
              delegation:
                description: Delegation says what the agent may do with its children.
                properties:
                  style:
                    description: |-
                      Style is SyncOnly (the default), which permits only a start that waits for
                      the answer, or Managed, which also permits background starts, messages,
                      listing and stopping.
                    enum:
                    - SyncOnly
                    - Managed
                    type: string
                type: object
              description:
                description: Description is what a parent is told about this Loop
                  when it chooses a delegate.
                maxLength: 4096
                type: string
              instructions:
                description: Instructions are the system prompt.
                maxLength: 262144
                type: string
              limits:
                description: Limits bound each turn of the agent.
                properties:
                  parallelToolCalls:
                    description: ParallelToolCalls bounds the MCP calls that run at
                      once. The default is 8.
                    format: int32
                    type: integer
                  steps:
                    description: Steps bounds the model calls of one turn. The default
                      is 25.
                    format: int32
                    type: integer
                  toolResultBytes:
                    description: ToolResultBytes is the size to which a tool's result
                      is cut. The default is 65536.
                    format: int32
                    type: integer
                type: object
              mcpServers:
                description: MCPServers are the remote servers whose tools the agent
                  may call.
                items:
                  description: MCPServer is a remote MCP server and the tools of it
                    that may be used.
                  properties:
                    caSecretRef:
                      description: CASecretRef selects PEM certificates to trust for
                        this server.
                      properties:
                        key:
                          description: Key is the entry of the Secret's data to use.
                          maxLength: 253
                          type: string
                        name:
                          description: Name is the name of a Secret in this namespace.
                          maxLength: 253
                          type: string
                      type: object
                    headers:
                      description: Headers are added to each request.
                      items:
                        description: Header is an HTTP header, with either a value
                          or a secretRef.
                        properties:
                          name:
                            description: Name is the header's name.
                            maxLength: 256
                            type: string
                          secretRef:
                            description: SecretRef selects the header's value.
                            properties:
                              key:
                                description: Key is the entry of the Secret's data
                                  to use.
                                maxLength: 253
                                type: string
                              name:
                                description: Name is the name of a Secret in this
                                  namespace.
                                maxLength: 253
                                type: string
                            type: object
                          value:
                            description: Value is the header's value, in the clear.
                            maxLength: 4096
                            type: string
                        type: object
                      maxItems: 32
                      type: array
                    name:
                      description: Name is unique within the Loop.
                      maxLength: 64
                      type: string
                    timeout:
                      description: Timeout bounds one tool call, such as "30s". The
                        default is 5m.
                      maxLength: 32
                      type: string
                    tokenSecretRef:
                      description: TokenSecretRef selects a bearer token to send.
                      properties:
                        key:
                          description: Key is the entry of the Secret's data to use.
                          maxLength: 253
                          type: string
                        name:
                          description: Name is the name of a Secret in this namespace.
                          maxLength: 253
                          type: string
                      type: object
                    tools:
                      description: 'Tools is the allowlist: no other tool of the server
                        is offered or called.'
                      items:
                        description: Tool allows the tools that match a name, and
                          says how they may be used.
                        properties:
                          approval:
                            description: |-
                              Approval is Never (the default), Always, which holds each call for a person,
                              or Classify, which lets the Rig's classifier approve it first.
                            enum:
                            - Never
                            - Always
                            - Classify
                            type: string
                          approvalTimeout:
                            description: |-
                              ApprovalTimeout denies a call that nobody has decided in this time, such as
                              "1h". Without it the call waits.
                            maxLength: 32
                            type: string
                          idempotent:
                            description: |-
                              Idempotent lets a call that was in flight at a crash be sent again.
                              Otherwise the model is told that its outcome is unknown.
                            type: boolean
                          maxCalls:
                            description: MaxCalls bounds the calls to each matching
                              tool in one Session. 0 is no bound.
                            format: int32
                            type: integer
                          name:
                            description: |-
                              Name is a tool's name, or a glob such as "get_*". An exact name wins over
                              globs, and among globs the strictest of each setting holds.
                            maxLength: 128
                            type: string
                        type: object
                      maxItems: 256
                      type: array
                    transport:
                      description: Transport is StreamableHTTP (the default), or SSE
                        for older servers.
                      enum:
                      - StreamableHTTP
                      - SSE
                      type: string
                    url:
                      description: |-
                        URL is the server's http or https address. A bare host, as in
                        http://tools:8080/mcp, is a Service in this namespace.
                      maxLength: 2048
                      type: string
                  type: object
                maxItems: 32
                type: array
              model:
                description: |-
                  Model is the model that the agent runs on. It is optional where the Rig has
                  one, and takes the Rig's connection if it sets none.
                properties:
                  apiKeySecretRef:
                    description: APIKeySecretRef selects the API key. Without it,
                      none is sent.
                    properties:
                      key:
                        description: Key is the entry of the Secret's data to use.
                        maxLength: 253
                        type: string
                      name:
                        description: Name is the name of a Secret in this namespace.
                        maxLength: 253
                        type: string
                    type: object
                  baseURL:
                    description: BaseURL is the root of the API. The default is the
                      provider's own.
                    maxLength: 2048
                    type: string
                  caSecretRef:
                    description: CASecretRef selects PEM certificates to trust for
                      this server.
                    properties:
                      key:
                        description: Key is the entry of the Secret's data to use.
                        maxLength: 253
                        type: string
                      name:
                        description: Name is the name of a Secret in this namespace.
                        maxLength: 253
                        type: string
                    type: object
                  contextWindow:
                    description: ContextWindow is the model's window in tokens. History
                      is compacted as it fills.
                    format: int32
                    type: integer
                  effort:
                    description: Effort is the provider's word for how hard to reason,
                      such as "low".
                    maxLength: 64
                    type: string
                  extraBody:
                    description: ExtraBody holds fields to add to each request, such
                      as temperature. At most 64 KiB.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  headers:
                    description: Headers are added to each request.
                    items:
                      description: Header is an HTTP header, with either a value or
                        a secretRef.
                      properties:
                        name:
                          description: Name is the header's name.
                          maxLength: 256
                          type: string
                        secretRef:
                          description: SecretRef selects the header's value.
                          properties:
                            key:
                              description: Key is the entry of the Secret's data to
                                use.
                              maxLength: 253
                              type: string
                            name:
                              description: Name is the name of a Secret in this namespace.
                              maxLength: 253
                              type: string
                          type: object
                        value:
                          description: Value is the header's value, in the clear.
                          maxLength: 4096
                          type: string
                      type: object
                    maxItems: 32
                    type: array
                  maxOutputTokens:
                    description: MaxOutputTokens bounds each reply.
                    format: int32
                    type: integer
                  maxTokensField:
                    description: |-
                      MaxTokensField is the request field that carries maxOutputTokens, for the
                      OpenAI provider only. Servers differ in which one they accept.
                    enum:
                    - max_tokens
                    - max_completion_tokens
                    type: string
                  name:
                    description: |-
                      Name is the provider's name for the model, such as "gpt-5". Without one,
                      the name and every parameter left unset are inherited.
                    maxLength: 256
                    type: string
                  provider:
                    description: |-
                      Provider is the API to speak: OpenAI (Chat Completions and compatible
                      servers; the default), OpenAIResponses or Anthropic. A model that sets none
                      of provider, baseURL, apiKeySecretRef, headers and caSecretRef inherits them all.
                    enum:
                    - OpenAI
                    - OpenAIResponses
                    - Anthropic
                    type: string
                  timeout:
                    description: Timeout bounds one attempt at a call, such as "90s".
                      The default is 10m.
                    maxLength: 32
                    type: string
                type: object
              modes:
                description: Modes are variants of this Loop that a parent may ask
                  for.
                items:
                  description: Mode is a variant of a Loop.
                  properties:
                    description:
                      description: Description is what a parent is told about the
                        mode.
                      maxLength: 4096
                      type: string
                    instructions:
                      description: Instructions are appended to the Loop's.
                      maxLength: 65536
                      type: string
                    model:
                      description: Model replaces the Loop's model, and inherits from
                        it.
                      properties:
                        apiKeySecretRef:
                          description: APIKeySecretRef selects the API key. Without
                            it, none is sent.
                          properties:
                            key:
                              description: Key is the entry of the Secret's data to
                                use.
                              maxLength: 253
                              type: string
                            name:
                              description: Name is the name of a Secret in this namespace.
                              maxLength: 253
                              type: string
                          type: object
                        baseURL:
                          description: BaseURL is the root of the API. The default
                            is the provider's own.
                          maxLength: 2048
                          type: string
                        caSecretRef:
                          description: CASecretRef selects PEM certificates to trust
                            for this server.
                          properties:
                            key:
                              description: Key is the entry of the Secret's data to
                                use.
                              maxLength: 253
                              type: string
                            name:
                              description: Name is the name of a Secret in this namespace.
                              maxLength: 253
                              type: string
                          type: object
                        contextWindow:
                          description: ContextWindow is the model's window in tokens.
                            History is compacted as it fills.
                          format: int32
                          type: integer
                        effort:
                          description: Effort is the provider's word for how hard
                            to reason, such as "low".
                          maxLength: 64
                          type: string
                        extraBody:
                          description: ExtraBody holds fields to add to each request,
                            such as temperature. At most 64 KiB.
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        headers:
                          description: Headers are added to each request.
                          items:
                            description: Header is an HTTP header, with either a value
                              or a secretRef.
                            properties:
                              name:
                                description: Name is the header's name.
                                maxLength: 256
                                type: string
                              secretRef:
                                description: SecretRef selects the header's value.
                                properties:
                                  key:
                                    description: Key is the entry of the Secret's
                                      data to use.
                                    maxLength: 253
                                    type: string
                                  name:
                                    description: Name is the name of a Secret in this
                                      namespace.
                                    maxLength: 253
                                    type: string
                                type: object
                              value:
                                description: Value is the header's value, in the clear.
                                maxLength: 4096
                                type: string
                            type: object
                          maxItems: 32
                          type: array
                        maxOutputTokens:
                          description: MaxOutputTokens bounds each reply.
                          format: int32
                          type: integer
                        maxTokensField:
                          description: |-
                            MaxTokensField is the request field that carries maxOutputTokens, for the
                            OpenAI provider only. Servers differ in which one they accept.
                          enum:
                          - max_tokens
                          - max_completion_tokens
                          type: string
                        name:
                          description: |-
                            Name is the provider's name for the model, such as "gpt-5". Without one,
                            the name and every parameter left unset are inherited.
                          maxLength: 256
                          type: string
                        provider:
                          description: |-
                            Provider is the API to speak: OpenAI (Chat Completions and compatible
                            servers; the default), OpenAIResponses or Anthropic. A model that sets none
                            of provider, baseURL, apiKeySecretRef, headers and caSecretRef inherits them all.
                          enum:
                          - OpenAI
                          - OpenAIResponses
                          - Anthropic
                          type: string
                        timeout:
                          description: Timeout bounds one attempt at a call, such
                            as "90s". The default is 10m.
                          maxLength: 32
                          type: string
                      type: object
                    name:
                      description: Name is what a parent asks for. It is unique within
                        the Loop.
                      maxLength: 64
                      type: string
                    tools:
                      description: |-
                        Tools narrows the Loop's MCP tools to these names or globs. Without it the
                        mode keeps them all, and an empty list leaves it none.
                      items:
                        maxLength: 128
                        type: string
                      maxItems: 256
                      type: array
                  type: object
                maxItems: 32
                type: array
              outputSchema:
                description: OutputSchema is a JSON Schema that the final answer must
                  satisfy. At most 64 KiB.
                type: object
                x-kubernetes-preserve-unknown-fields: true
              remote:
                description: |-
                  Remote makes this Loop an agent that runs elsewhere and speaks A2A. It
                  takes the place of every other field but description.
                properties:
                  caSecretRef:
                    description: CASecretRef selects PEM certificates to trust for
                      this server.
                    properties:
                      key:
                        description: Key is the entry of the Secret's data to use.
                        maxLength: 253
                        type: string
                      name:
                        description: Name is the name of a Secret in this namespace.
                        maxLength: 253
                        type: string
                    type: object
                  headers:
                    description: Headers are added to each request.
                    items:
                      description: Header is an HTTP header, with either a value or
                        a secretRef.
                      properties:
                        name:
                          description: Name is the header's name.
                          maxLength: 256
                          type: string
                        secretRef:
                          description: SecretRef selects the header's value.
                          properties:
                            key:
                              description: Key is the entry of the Secret's data to
                                use.
                              maxLength: 253
                              type: string
                            name:
                              description: Name is the name of a Secret in this namespace.
                              maxLength: 253
                              type: string
                          type: object
                        value:
                          description: Value is the header's value, in the clear.
                          maxLength: 4096
                          type: string
                      type: object
                    maxItems: 32
                    type: array
                  timeout:
                    description: Timeout bounds one turn of the remote agent, such
                      as "20m". The default is 1h.
                    maxLength: 32
                    type: string
                  tokenSecretRef:
                    description: TokenSecretRef selects a bearer token to send.
                    properties:
                      key:
                        description: Key is the entry of the Secret's data to use.
                        maxLength: 253
                        type: string
                      name:
                        description: Name is the name of a Secret in this namespace.
                        maxLength: 253
                        type: string
                    type: object
                  url:
                    description: |-
                      URL is the server's http or https address. A bare host, as in
                      http://tools:8080/mcp, is a Service in this namespace.
                    maxLength: 2048
                    type: string
                type: object
              runtimes:
                description: Runtimes is this Loop's catalog of other models for its
                  delegates.
                items:
                  description: Runtime is a model that a parent may choose for one
                    of its delegates.
                  properties:
                    delegate:
                      description: Delegate is the Loop that the entry is for. It
                        must be among the delegates.
                      maxLength: 253
                      type: string
                    efforts:
                      description: Efforts are the reasoning efforts that the parent
                        may ask for.
                      items:
                        maxLength: 64
                        type: string
                      maxItems: 16
                      type: array
                    model:
                      description: |-
                        Model is the model that the child runs on, and needs a name. If it sets no
                        connection it takes the Rig's, or this Loop's where the Rig has none.
                      properties:
                        apiKeySecretRef:
                          description: APIKeySecretRef selects the API key. Without
                            it, none is sent.
                          properties:
                            key:
                              description: Key is the entry of the Secret's data to
                                use.
                              maxLength: 253
                              type: string
                            name:
                              description: Name is the name of a Secret in this namespace.
                              maxLength: 253
                              type: string
                          type: object
                        baseURL:
                          description: BaseURL is the root of the API. The default
                            is the provider's own.
                          maxLength: 2048
                          type: string
                        caSecretRef:
                          description: CASecretRef selects PEM certificates to trust
                            for this server.
                          properties:
                            key:
                              description: Key is the entry of the Secret's data to
                                use.
                              maxLength: 253
                              type: string
                            name:
                              description: Name is the name of a Secret in this namespace.
                              maxLength: 253
                              type: string
                          type: object
                        contextWindow:
                          description: ContextWindow is the model's window in tokens.
                            History is compacted as it fills.
                          format: int32
                          type: integer
                        effort:
                          description: Effort is the provider's word for how hard
                            to reason, such as "low".
                          maxLength: 64
                          type: string
                        extraBody:
                          description: ExtraBody holds fields to add to each request,
                            such as temperature. At most 64 KiB.
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        headers:
                          description: Headers are added to each request.
                          items:
                            description: Header is an HTTP header, with either a value
                              or a secretRef.
                            properties:
                              name:
                                description: Name is the header's name.
                                maxLength: 256
                                type: string
                              secretRef:
                                description: SecretRef selects the header's value.
                                properties:
                                  key:
                                    description: Key is the entry of the Secret's
                                      data to use.
                                    maxLength: 253
                                    type: string
                                  name:
                                    description: Name is the name of a Secret in this
                                      namespace.
                                    maxLength: 253
                                    type: string
                                type: object
                              value:
                                description: Value is the header's value, in the clear.
                                maxLength: 4096
                                type: string
                            type: object
                          maxItems: 32
                          type: array
                        maxOutputTokens:
                          description: MaxOutputTokens bounds each reply.
                          format: int32
                          type: integer
                        maxTokensField:
                          description: |-
                            MaxTokensField is the request field that carries maxOutputTokens, for the
                            OpenAI provider only. Servers differ in which one they accept.
                          enum:
                          - max_tokens
                          - max_completion_tokens
                          type: string
                        name:
                          description: |-
                            Name is the provider's name for the model, such as "gpt-5". Without one,
                            the name and every parameter left unset are inherited.
                          maxLength: 256
                          type: string
                        provider:
                          description: |-
                            Provider is the API to speak: OpenAI (Chat Completions and compatible
                            servers; the default), OpenAIResponses or Anthropic. A model that sets none
                            of provider, baseURL, apiKeySecretRef, headers and caSecretRef inherits them all.
                          enum:
                          - OpenAI
                          - OpenAIResponses
                          - Anthropic
                          type: string
                        timeout:
                          description: Timeout bounds one attempt at a call, such
                            as "90s". The default is 10m.
                          maxLength: 32
                          type: string
                      type: object
                    name:
                      description: Name is what the parent asks for. It is unique
                        for the delegate.
                      maxLength: 64
                      type: string
                  type: object
                maxItems: 256
                type: array
            type: object
          status:
            default:
              observedGeneration: -1
            description: Status reports whether the definition is sound, and its revision.
            properties:
              conditions:
                description: Conditions are Ready and, while the spec is invalid,
                  Stalled.
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: |-
                        observedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: |-
                        reason contains a programmatic identifier indicating the reason for the condition's last transition.
                        Producers of specific condition types may define expected values and meanings for this field,
                        and whether the values are considered a guaranteed API.
                        The value should be a CamelCase string.
                        This field may not be empty.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                maxItems: 16
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              observedGeneration:
                description: ObservedGeneration is the generation that this status
                  describes.
                format: int64
                type: integer
              policyRevision:
                description: |-
                  PolicyRevision is a hash of all in the spec that changes behaviour or
                  authority. What the Loop inherits is covered by each Rig's revision.
                type: string
            type: object
            x-kubernetes-map-type: atomic
        type: object
    served: true
    storage: true
    subresources:
      status: {}
