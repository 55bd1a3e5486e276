apiVersion: v2
name: rigger
description: Runs teams of LLM agents whose delegation is bounded, authorised and durable.
type: application
version: 0.1.0
kubeVersion: ">=1.30.0-0"
annotations:
  artifacthub.io/license: Apache-2.0
