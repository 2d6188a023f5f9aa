package starter

import (
	_ "embed"
	"regexp"
	"strconv"
	"strings"
	"text/template"

	"github.com/ingestguard/ingestguard/internal/config"
)

//go:embed config.yaml.tmpl
var configTemplate string

var plainScalar = regexp.MustCompile(`^[A-Za-z_][\w ".=/-]*$`)

func render(draft *Draft, dsn string) (string, error) {
	data := struct {
		*Draft
		DSN, Listen string
	}{draft, scalar(dsn), config.DefaultListen}
	if draft.DSNVariable != "" {
		data.DSN = "${" + draft.DSNVariable + "}"
	}
	parsed, err := template.New("config").Funcs(template.FuncMap{"scalar": scalar}).Parse(configTemplate)
	if err != nil {
		return "", err
	}
	var out strings.Builder
	err = parsed.Execute(&out, data)
	return out.String(), err
}

// scalar writes any text as a YAML value on one line. Go's escapes are all YAML's too.
func scalar(text string) string {
	if plainScalar.MatchString(text) && !strings.HasSuffix(text, " ") && !strings.EqualFold(text, "null") {
		return text
	}
	return strconv.Quote(config.Literal(text))
}
