package main

import (
	"strings"

	"google.golang.org/protobuf/types/known/structpb"
)

// Terraform declares a certificate's subject as a list of at most one block. The released plugin
// is configured to flatten it to an object; the dynamic bridge keeps the list, under a plural name.
const released, bridged = "subject", "subjects"

func toBridged(properties ...*structpb.Struct) {
	rename(properties, released, bridged, func(value *structpb.Value) *structpb.Value {
		if value.GetStructValue() == nil {
			return value
		}
		return structpb.NewListValue(&structpb.ListValue{Values: []*structpb.Value{value}})
	})
}

func toReleased(properties ...*structpb.Struct) {
	// This optional hint describes the list, and would mislead a released plugin that read the state.
	for _, object := range properties {
		delete(object.GetFields(), "__pulumi_raw_state_delta")
	}
	rename(properties, bridged, released, func(value *structpb.Value) *structpb.Value {
		switch list := value.GetListValue(); {
		case list == nil:
			return value
		case len(list.GetValues()) == 0:
			return structpb.NewNullValue()
		default:
			return list.GetValues()[0]
		}
	})
}

func rename(properties []*structpb.Struct, from, to string, convert func(*structpb.Value) *structpb.Value) {
	for _, object := range properties {
		fields := object.GetFields()
		value, ok := fields[from]
		if !ok {
			continue
		}
		delete(fields, from)
		if secret := value.GetStructValue().GetFields(); secret[signatureKey] != nil {
			secret["value"] = convert(secret["value"])
			fields[to] = value
		} else {
			fields[to] = convert(value)
		}
	}
}

// signatureKey marks an object on the wire as a wrapper, such as a secret, around its "value".
const signatureKey = "4dabf18193072939515e22adb298388d"

func bridgedPath(path string) string {
	if path == released {
		return bridged
	}
	if field, ok := strings.CutPrefix(path, released+"."); ok {
		return bridged + "[0]." + field
	}
	return path
}

func releasedPath(path string) string {
	if rest, ok := strings.CutPrefix(path, bridged); ok {
		return released + strings.TrimPrefix(rest, "[0]")
	}
	return path
}

func mapPaths(paths []string, convert func(string) string) []string {
	for i, path := range paths {
		paths[i] = convert(path)
	}
	return paths
}
