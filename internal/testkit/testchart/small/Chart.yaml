apiVersion: v2
name: aws-load-balancer-controller
description: A made-up chart for tests, with one object of each kind that the plugin acts on.
version: 3.0.0
appVersion: v3.0.0
