package schema_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rigger-dev/rigger/runtime/internal/schema"
)

// list joins n copies of a format, in which #N is the copy's number and +N the next.
func list(n int, format string) string {
	items := make([]string, n)
	for i := range items {
		items[i] = strings.NewReplacer("#N", fmt.Sprint(i), "+N", fmt.Sprint(i+1)).Replace(format)
	}
	return strings.Join(items, ",")
}

func nest(n int, opening, middle, closing string) string {
	return strings.Repeat(opening, n) + middle + strings.Repeat(closing, n)
}

// doubling is a schema of 60 definitions, each of which uses the next twice.
func doubling(body string) string {
	return `{"$ref":"#/$defs/d0","$defs":{` + list(60, `"d#N":`+strings.ReplaceAll(body, "NEXT", `{"$ref":"#/$defs/d+N"}`)) + `,"d60":{"type":"string"}}}`
}

func TestCostlySchemasAreRefused(t *testing.T) {
	for name, tt := range map[string]struct{ schema, want string }{
		"doubling allOf":    {doubling(`{"allOf":[NEXT,NEXT]}`), "more than 4096 subschemas"},
		"doubling anyOf":    {doubling(`{"anyOf":[NEXT,NEXT]}`), "more than 4096 subschemas"},
		"doubling if":       {doubling(`{"if":NEXT,"else":NEXT}`), "more than 4096 subschemas"},
		"doubling not":      {doubling(`{"not":NEXT,"dependentSchemas":{"a":NEXT}}`), "more than 4096 subschemas"},
		"a circle":          {`{"properties":{"a":{"anyOf":[{"$ref":"#/properties/a"}]}}}`, "circle"},
		"a dynamic ref":     {`{"$dynamicAnchor":"a","items":{"$dynamicRef":"#a"}}`, "use $ref"},
		"too many bytes":    {`{"title":"` + strings.Repeat("x", 256<<10) + `"}`, "may have 262144"},
		"too many parts":    {`{"allOf":[` + list(5000, "true") + `]}`, "more than 2048 objects"},
		"too deep":          {nest(100, `{"not":`, "{}", "}"), "64 levels"},
		"long keys":         {`{"properties":{"` + strings.Repeat("k", 3000) + `":{}}}`, "2048 bytes"},
		"a vast number":     {`{"minimum":1e999999}`, "exponent"},
		"vast patterns":     {`{"allOf":[` + list(200, `{"pattern":"#Na{1000}"}`) + `]}`, "long repeats"},
		"vast classes":      {`{"pattern":"` + strings.Repeat(`\\pL`, 1000) + `"}`, "pattern"},
		"not a schema":      {`{"type":"thing"}`, "/type"},
		"not JSON":          {`{"type"`, "not valid JSON"},
		"another's address": {`{"$ref":"https://schemas.invalid/a.json"}`, "schemas.invalid"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := schema.Compile([]byte(tt.schema))
			assert.ErrorContains(t, err, tt.want)
		})
	}
}

func TestAReferenceReadsNoFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "other.json")
	require.NoError(t, os.WriteFile(path, []byte(`{"type":"string"}`), 0o600))
	_, err := schema.Compile(fmt.Appendf(nil, `{"$ref":"file://%s"}`, path))
	assert.Error(t, err)
}

func TestCostlyValuesAreRefused(t *testing.T) {
	const slow = "would take too long"
	for name, tt := range map[string]struct{ schema, value, want string }{
		"doubling by field":   {`{"allOf":[{"properties":{"a":{"$ref":"#"}}},{"additionalProperties":{"$ref":"#"}}]}`, nest(60, `{"a":`, "1", "}"), slow},
		"doubling by pattern": {`{"patternProperties":{"a":{"$ref":"#"},".":{"$ref":"#"}}}`, nest(60, `{"a":`, "1", "}"), slow},
		"doubling by item":    {`{"prefixItems":[{"$ref":"#"}],"contains":{"$ref":"#"}}`, nest(60, "[", "1", "]"), slow},
		"doubling in draft 7": {`{"$schema":"http://json-schema.org/draft-07/schema#","items":{"$ref":"#"},"contains":{"$ref":"#"}}`, nest(60, "[", "1", "]"), slow},
		"enum times items":    {`{"items":{"enum":[` + list(10000, "#N") + `]}}`, "[" + list(10000, "-1") + "]", slow},
		"pattern times text":  {`{"pattern":"` + strings.Repeat(`a{0,999}`, 20) + `b"}`, `"` + strings.Repeat("a", 1<<20) + `"`, slow},
		"a vast number":       {`{"minimum":1}`, "1e9999999", "exponent"},
		"a tiny number":       {`{"multipleOf":3}`, "1E-999999", "exponent"},
		"a long number":       {`{"type":"integer"}`, strings.Repeat("9", 1000), "400 digits"},
		"too deep":            {`{"items":{"$ref":"#"}}`, nest(5000, "[", "", "]"), "128 levels"},
	} {
		t.Run(name, func(t *testing.T) {
			compiled, err := schema.Compile([]byte(tt.schema))
			require.NoError(t, err)
			assert.ErrorContains(t, compiled.Check(tt.value), tt.want)
		})
	}
}

func TestOrdinarySchemasAreUnhindered(t *testing.T) {
	const tree = `{"$ref":"#/$defs/node","$defs":{"node":{"type":"object","required":["name"],"additionalProperties":false,"properties":{
		"name":{"type":"string","pattern":"^[a-z0-9-]{1,63}$"},
		"size":{"anyOf":[{"type":"null"},{"type":"number","maximum":1.7976931348623157e308}]},
		"children":{"type":"array","uniqueItems":true,"items":{"$ref":"#/$defs/node"}}}}}}`
	compiled, err := schema.Compile([]byte(tree))
	require.NoError(t, err)

	assert.NoError(t, compiled.Check(nest(50, `{"name":"a","children":[`, "", "]}")))
	assert.NoError(t, compiled.Check(`{"name":"wide","children":[`+list(5000, `{"name":"n#N","size":#N}`)+`]}`))
	assert.EqualError(t, compiled.Check(`{"children":[{"name":7}]}`), "at '': missing property 'name'; at '/children/0/name': got number, want string")
	assert.ErrorContains(t, compiled.Check(`{"name":"a"} and more`), "not valid JSON")
}

func TestManyFaultsMakeAShortError(t *testing.T) {
	compiled, err := schema.Compile([]byte(`{"items":{"const":"` + strings.Repeat("x", 2000) + `"}}`))
	require.NoError(t, err)
	err = compiled.Check("[" + list(5000, "#N") + "]")
	require.ErrorContains(t, err, "and 4992 more")
	assert.Less(t, len(err.Error()), 8<<10)
}

func BenchmarkCompile(b *testing.B) {
	for name, source := range map[string]string{
		"a tool's":     `{"type":"object","required":["name"],"properties":{"name":{"type":"string"},"replicas":{"type":"integer"}}}`,
		"widest":       `{"properties":{` + list(2000, `"p#N":{"type":"string"}`) + `}}`,
		"wide at foot": nest(30, `{"properties":{"`+strings.Repeat("k", 50)+`":`, `{"allOf":[`+list(1950, "{}")+`]}`, "}}"),
		"outside defs": `{"allOf":[` + list(1000, `{"$ref":"#/x/d#N"}`) + `],"x":{` + list(1000, `"d#N":{"type":"string"}`) + `}}`,
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				_, err := schema.Compile([]byte(source))
				require.NoError(b, err)
			}
		})
	}
}
