package lbc

import (
	"encoding/json"
	"strings"
	"time"
)

// A Stage is a point in a reconcile that the controller logs. It logs no start.
type Stage int

// The stages. A reconcile can fail before it has built a model, or after.
const (
	Built Stage = iota + 1
	Deployed
	Failed
	// Created is the making of a load balancer, between Built and the end.
	Created
)

// LogLine is what one line of the controller's log says about a reconcile.
type LogLine struct {
	// Time has whole seconds. It is all that is set for a line about something else.
	Time  time.Time
	Stage Stage
	// Kind is Ingress, Service or Gateway. Stack is namespace/name, or the name of a group of Ingresses.
	Kind, Stack string
	Error       string
}

// kindByController has the names that the reconcilers give as "controller", and at the end of "logger".
var kindByController = map[string]string{
	"ingress": "Ingress", "service": "Service", ALBGatewayController: "Gateway", NLBGatewayController: "Gateway",
}

// ParseLogLine returns the zero LogLine for text that is not a line of the controller's.
func ParseLogLine(text []byte) LogLine {
	var fields struct {
		TS                                                     time.Time
		Msg, Logger, Controller, Namespace, Name, Error, Model string
		IngressGroup, Service, Gateway, StackID                json.RawMessage
	}
	// A field of another type is left empty, and the others are still read.
	_ = json.Unmarshal(text, &fields)
	line := LogLine{Time: fields.TS, Kind: kindByController[strings.TrimPrefix(fields.Logger, "controllers.")]}

	switch fields.Msg {
	case "successfully built model":
		var model struct{ ID string }
		_ = json.Unmarshal([]byte(fields.Model), &model)
		line.Stage, line.Stack = Built, model.ID
	case "successfully deployed model":
		line.Stage, line.Stack = Deployed, stackIn(fields.IngressGroup)+stackIn(fields.Service)+stackIn(fields.Gateway)
	case "created loadBalancer":
		line.Stage, line.Stack = Created, stackIn(fields.StackID)
	case "Reconciler error":
		line.Stage, line.Kind, line.Error = Failed, kindByController[fields.Controller], fields.Error
		line.Stack = stackName(fields.Namespace, fields.Name)
	}
	return line
}

// stackIn reads a stack that is logged as text, or as an object.
func stackIn(field json.RawMessage) (text string) {
	var object struct{ Namespace, Name string }
	if json.Unmarshal(field, &text) != nil && json.Unmarshal(field, &object) == nil {
		return stackName(object.Namespace, object.Name)
	}
	return text
}

func stackName(namespace, name string) string { return strings.TrimPrefix(namespace+"/"+name, "/") }
