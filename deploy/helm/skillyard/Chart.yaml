apiVersion: v2
name: skillyard
description: A multi-tenant registry for AI agents' skills
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.30.0-0"
