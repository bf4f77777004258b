package cli

import (
	"runtime/debug"
	"strings"
	"testing"
)

func TestVersionTellsTheCommit(t *testing.T) {
	stamped := &debug.BuildInfo{Main: debug.Module{Version: "v1.2.0+dirty"}, Settings: []debug.BuildSetting{
		{Key: "vcs.revision", Value: "0123456789abcdef0123"}, {Key: "vcs.modified", Value: "true"},
	}}
	for want, build := range map[string]*debug.BuildInfo{"v1.2.0+dirty, commit 0123456789ab with changes, ": stamped, "(devel), commit unknown, ": nil} {
		if got := version(build); !strings.HasPrefix(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
