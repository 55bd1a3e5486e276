package manifest_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rigger-dev/rigger/api/v1alpha1"
	"github.com/rigger-dev/rigger/controllers/manifest"
)

func BenchmarkBuild(b *testing.B) {
	for _, size := range []int{100, 1000, 10000} {
		name := func(i int) string { return fmt.Sprint("loop-", i%size) }
		tree := manifest.Bundle{
			Spec:  v1alpha1.RigSpec{Primers: []string{name(0)}, Model: &v1alpha1.Model{Name: "m"}, Limits: v1alpha1.Limits{Depth: 16}},
			Loops: map[string]v1alpha1.LoopSpec{},
		}
		for i := range size {
			tree.Spec.Loops = append(tree.Spec.Loops, name(i))
			tree.Loops[name(i)] = v1alpha1.LoopSpec{Instructions: "Do one thing.", Delegates: []string{name(2*i + 1), name(2*i + 2)}}
		}
		b.Run(fmt.Sprint(size, " loops"), func(b *testing.B) {
			for b.Loop() {
				require.Empty(b, tree.Build(manifest.Environment{}).Problems)
			}
		})
	}
}
