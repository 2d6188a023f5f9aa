package slack

import (
	"strings"

	slackapi "github.com/slack-go/slack"
	"github.com/slack-go/slack/slackutilsx"

	"github.com/ingestguard/ingestguard/alerts/internal/wording"
)

// Sizes are in bytes, which are never fewer than the characters that Slack counts.
const (
	maxHeader   = 150
	maxSection  = 3000
	maxSections = 12
	maxText     = 4000
	maxLink     = 1400
	maxLine     = 270
	maxLines    = 10
)

// content is what a message says. All but its links is plain text.
type content struct {
	title    string
	sections []string
	// links is Slack's markup, as link makes it.
	links  []string
	footer string
}

// message is content as Slack takes it. The text is what a notification shows,
// and all that is shown when there are no blocks.
type message struct {
	text   string
	blocks []slackapi.Block
}

// layOut puts text in plain_text objects, in which Slack reads no mention, link
// or emphasis. The top-level text has no such form, and is escaped.
func (c content) layOut() message {
	blocks := []slackapi.Block{slackapi.NewHeaderBlock(plain(c.title, maxHeader))}
	lines := []string{c.title}
	for _, section := range c.sections {
		if strings.TrimSpace(section) != "" {
			blocks = append(blocks, slackapi.NewSectionBlock(plain(section, maxSection), nil, nil))
			lines = append(lines, section)
		}
	}
	links := strings.Join(c.links, " · ")
	if links != "" {
		markup := &slackapi.TextBlockObject{Type: slackapi.MarkdownType, Text: links, Verbatim: true}
		blocks = append(blocks, slackapi.NewSectionBlock(markup, nil, nil))
		links = "\n" + links
	}
	return message{
		text:   escape(strings.Join(append(lines, c.footer), "\n"), maxText-len(links)) + links,
		blocks: append(blocks, slackapi.NewContextBlock("", plain(c.footer, maxLine))),
	}
}

// link adds one, unless its URL is empty or too long for a message.
func (c *content) link(label, url string) {
	escaped := slackutilsx.EscapeMessage(strings.ReplaceAll(url, "|", "%7C"))
	if url != "" && len(escaped) <= maxLink {
		c.links = append(c.links, "<"+escaped+"|"+label+">")
	}
}

// paginate divides a long text into sections, between its lines.
func paginate(text string) []string {
	sections := []string{""}
	for line := range strings.Lines(text) {
		if len(sections[len(sections)-1])+len(line) > maxSection {
			if len(sections) == maxSections {
				return append(sections, wording.Ellipsis)
			}
			sections = append(sections, "")
		}
		sections[len(sections)-1] += line
	}
	return sections
}

func plain(text string, limit int) *slackapi.TextBlockObject {
	return &slackapi.TextBlockObject{Type: slackapi.PlainTextType, Text: wording.Cut(text, limit), Emoji: new(false)}
}

// escape makes text inert and short enough, without ending inside an entity.
func escape(text string, limit int) string {
	escaped := wording.Cut(slackutilsx.EscapeMessage(text), limit)
	if open := strings.LastIndexByte(escaped, '&'); open > strings.LastIndexByte(escaped, ';') {
		return escaped[:open] + wording.Ellipsis
	}
	return escaped
}
