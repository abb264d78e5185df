package main

import "encoding/json"

// releasedSchema turns the dynamic bridge's schema into one like the released plugin's.
func releasedSchema(text string) (string, error) {
	var schema map[string]any
	if err := json.Unmarshal([]byte(text), &schema); err != nil {
		return "", err
	}
	schema["version"] = version
	delete(schema, "parameterization")
	flattenSubjects(schema["resources"])

	rewritten, err := json.Marshal(schema)
	return string(rewritten), err
}

func flattenSubjects(node any) {
	object, _ := node.(map[string]any)
	if list, ok := object[bridged].(map[string]any); ok {
		object[released] = list["items"]
		delete(object, bridged)
	}
	for _, child := range object {
		flattenSubjects(child)
	}
}
