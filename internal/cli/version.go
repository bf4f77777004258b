package cli

import (
	"cmp"
	"fmt"
	"runtime/debug"

	"tensorctl/internal/gpu/cuda"
)

// version describes a build, which is nil if Go recorded nothing of it.
func version(build *debug.BuildInfo) string {
	var release, commit, changes string
	if build != nil {
		release = build.Main.Version
		for _, setting := range build.Settings {
			switch {
			case setting.Key == "vcs.revision":
				commit = fmt.Sprintf("%.12s", setting.Value)
			case setting.Key == "vcs.modified" && setting.Value == "true":
				changes = " with changes"
			}
		}
	}
	return fmt.Sprintf("%s, commit %s%s, CUDA binding: %s", cmp.Or(release, "(devel)"), cmp.Or(commit, "unknown"), changes, cuda.Binding)
}
