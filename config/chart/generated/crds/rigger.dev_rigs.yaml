---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: rigs.rigger.dev
spec:
  group: rigger.dev
  names:
    categories:
    - rigger
    kind: Rig
    listKind: RigList
    plural: rigs
    singular: rig
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.primers
      name: Primers
      type: string
    - jsonPath: .status.limits.depth
      name: Depth
      type: integer
    - jsonPath: .status.limits.quota
      name: Quota
      type: integer
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .status.revision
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
          Rig joins Loops into a checked delegation graph, with the limits that each of
          its Sessions runs under.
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
            description: Spec defines the graph and its limits. An edit reaches new
              Sessions only.
            properties:
              activePrimer:
                description: |-
                  ActivePrimer gets the input of a Session that names no primer. It is needed
                  only with several primers.
                maxLength: 253
                type: string
              hustles:
                description: 'Hustles configures the internal model calls: compaction
                  and the classifier.'
                properties:
                  classifier:
                    description: |-
                      Classifier judges the tool calls whose approval is Classify. It approves one
                      call or leaves it to a person.
                    properties:
                      instructions:
                        description: Instructions say which calls are safe to approve.
                        maxLength: 65536
                        type: string
                      model:
                        description: Model is the model that judges. It inherits from
                          the Rig's.
                        properties:
                          apiKeySecretRef:
                            description: APIKeySecretRef selects the API key. Without
                              it, none is sent.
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
                              description: Header is an HTTP header, with either a
                                value or a secretRef.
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
                                      description: Name is the name of a Secret in
                                        this namespace.
                                      maxLength: 253
                                      type: string
                                  type: object
                                value:
                                  description: Value is the header's value, in the
                                    clear.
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
                    type: object
                  limits:
                    description: Limits bound the two lanes that hustles run in.
                    properties:
                      backgroundConcurrent:
                        description: BackgroundConcurrent is how many background hustles
                          run at once. The default is 1.
                        format: int32
                        type: integer
                      backgroundQueued:
                        description: BackgroundQueued is how many of them may wait.
                          The default is 64.
                        format: int32
                        type: integer
                      blockingConcurrent:
                        description: |-
                          BlockingConcurrent is how many hustles that an agent waits for run at once.
                          The default is 2.
                        format: int32
                        type: integer
                      blockingQueued:
                        description: BlockingQueued is how many of them may wait.
                          The default is 64.
                        format: int32
                        type: integer
                    type: object
                type: object
              limits:
                description: Limits bound each Session. 0 or absent takes the default.
                properties:
                  depth:
                    description: |-
                      Depth is the number of levels of agents, the primers' included: 1 permits no
                      child. A Rig's default is 3.
                    format: int32
                    type: integer
                  modelCalls:
                    description: |-
                      ModelCalls bounds a Session's model calls, retries and hustles included. A
                      Rig's default is 2000.
                    format: int32
                    type: integer
                  quota:
                    description: |-
                      Quota is the number of children that a Session may ever start. Nothing
                      refunds it. A Rig's default is 64.
                    format: int32
                    type: integer
                  tokens:
                    description: Tokens bounds a Session's input and output tokens
                      together. It has no default.
                    format: int64
                    type: integer
                type: object
              loops:
                description: |-
                  Loops names every Loop of the Rig, each once. It must hold every delegate,
                  and a primer must reach each.
                items:
                  maxLength: 253
                  type: string
                maxItems: 10000
                type: array
              model:
                description: Model serves the Loops that name no model, or no connection.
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
              primers:
                description: Primers names the root Loops, which take a Session's
                  input and messages.
                items:
                  maxLength: 253
                  type: string
                maxItems: 256
                type: array
            type: object
          status:
            default:
              observedGeneration: -1
            description: Status reports whether Sessions can start, and on which revision.
            properties:
              conditions:
                description: |-
                  Conditions are Ready, with Reconciling while the Rig waits for its Loops and
                  Stalled while its own spec is invalid.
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
              limits:
                description: Limits are the limits in effect, with defaults filled
                  in.
                properties:
                  depth:
                    description: |-
                      Depth is the number of levels of agents, the primers' included: 1 permits no
                      child. A Rig's default is 3.
                    format: int32
                    type: integer
                  modelCalls:
                    description: |-
                      ModelCalls bounds a Session's model calls, retries and hustles included. A
                      Rig's default is 2000.
                    format: int32
                    type: integer
                  quota:
                    description: |-
                      Quota is the number of children that a Session may ever start. Nothing
                      refunds it. A Rig's default is 64.
                    format: int32
                    type: integer
                  tokens:
                    description: Tokens bounds a Session's input and output tokens
                      together. It has no default.
                    format: int64
                    type: integer
                type: object
              observedGeneration:
                description: ObservedGeneration is the generation that this status
                  describes.
                format: int64
                type: integer
              revision:
                description: |-
                  Revision is a hash of the Rig and its Loops, which new Sessions pin. It is
                  empty while the Rig is not ready.
                type: string
            type: object
            x-kubernetes-map-type: atomic
        type: object
    served: true
    storage: true
    subresources:
      status: {}
