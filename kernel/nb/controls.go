package nb

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"time"
)

// SliderControl picks a whole number.
type SliderControl struct{ *control }

// Slider returns a slider from low to high that starts at value.
func Slider(label string, low, high, value int) SliderControl {
	return SliderControl{newSlider("IntSlider", label, low, high, 1, value)}
}

// Value returns the number that the slider is at.
func (s SliderControl) Value() int { return s.get().(int) }

// FloatSliderControl picks a number with a fraction.
type FloatSliderControl struct{ *control }

// FloatSlider returns a slider from low to high, in steps of step, that starts at value.
func FloatSlider(label string, low, high, step, value float64) FloatSliderControl {
	c := newSlider("FloatSlider", label, low, high, step, value)
	c.fields["readout_format"] = fmt.Sprintf(".%df", max(2, int(math.Ceil(-math.Log10(step)))))
	return FloatSliderControl{c}
}

// Value returns the number that the slider is at.
func (s FloatSliderControl) Value() float64 { return s.get().(float64) }

func newSlider[T int | float64](class, label string, low, high, step, value T) *control {
	within := func(v T) bool { return low <= v && v <= high }
	c := &control{
		class: class, style: "SliderStyle", label: label, field: "value", value: value, parse: parser(within),
		fields: state{"min": low, "max": high, "step": step},
	}
	c.describe = func() string { return fmt.Sprint(c.get()) }
	switch {
	case !within(value):
		c.err = fmt.Errorf("slider %q: the value %v is not between %v and %v", label, value, low, high)
	case step <= 0:
		c.err = fmt.Errorf("slider %q: the step %v is not above zero", label, step)
	}
	return c
}

// SelectControl picks one of several options.
type SelectControl struct {
	*control
	options []string
}

// Select returns a drop-down list that starts at the first option.
func Select(label string, options ...string) SelectControl {
	options = slices.Clone(options)
	s := SelectControl{options: options, control: &control{
		class: "Dropdown", style: "DescriptionStyle", label: label, field: "index", value: 0,
		fields: state{"_options_labels": options},
		parse:  parser(func(i int) bool { return 0 <= i && i < len(options) }),
	}}
	s.describe = s.Value
	if len(options) == 0 {
		s.err = fmt.Errorf("select %q has no options", label)
	}
	return s
}

// Default makes the list start at another option than the first.
func (s SelectControl) Default(option string) SelectControl {
	if i := slices.Index(s.options, option); i >= 0 {
		s.put(i)
	} else {
		s.err = fmt.Errorf("select %q has no option %q", s.label, option)
	}
	return s
}

// Value returns the chosen option.
func (s SelectControl) Value() string {
	if len(s.options) == 0 {
		return ""
	}
	return s.options[s.get().(int)]
}

// CheckboxControl is ticked or not.
type CheckboxControl struct{ *control }

// Checkbox returns a checkbox that starts as value.
func Checkbox(label string, value bool) CheckboxControl {
	c := CheckboxControl{&control{
		class: "Checkbox", style: "CheckboxStyle", label: label, field: "value", value: value, parse: parser[bool](nil),
		fields: state{"indent": false},
	}}
	c.describe = func() string { return map[bool]string{true: "yes", false: "no"}[c.Value()] }
	return c
}

// Value reports whether the box is ticked.
func (c CheckboxControl) Value() bool { return c.get().(bool) }

// TextControl holds a line of text.
type TextControl struct{ *control }

// Text returns a text box that starts as value. It changes when the user presses Enter or leaves it.
func Text(label, value string) TextControl {
	t := TextControl{&control{
		class: "Text", style: "TextStyle", label: label, field: "value", value: value, parse: parser[string](nil),
		fields: state{"continuous_update": false},
	}}
	t.describe = func() string { return strconv.Quote(t.Value()) }
	return t
}

// Value returns the text.
func (t TextControl) Value() string { return t.get().(string) }

// DateControl picks a day.
type DateControl struct{ *control }

// pickedDay is a day as JavaScript counts: January is month 0.
type pickedDay struct {
	Year  int `json:"year"`
	Month int `json:"month"`
	Day   int `json:"date"`
}

func dayOf(t time.Time) pickedDay { return pickedDay{t.Year(), int(t.Month()) - 1, t.Day()} }

func (d pickedDay) time() time.Time {
	return time.Date(d.Year, time.Month(d.Month+1), d.Day, 0, 0, 0, 0, time.UTC)
}

// Date returns a date picker that starts on the day of value.
func Date(label string, value time.Time) DateControl {
	d := DateControl{&control{
		class: "DatePicker", style: "DescriptionStyle", label: label, field: "value", value: dayOf(value),
		parse: parser(func(d pickedDay) bool { return dayOf(d.time()) == d }),
	}}
	d.describe = func() string { return d.Value().Format(time.DateOnly) }
	return d
}

// Value returns the start of the chosen day, in UTC.
func (d DateControl) Value() time.Time { return d.get().(pickedDay).time() }

// ButtonControl draws its App again when it is pressed.
type ButtonControl struct{ *control }

// Button returns a button.
func Button(label string) ButtonControl {
	return ButtonControl{&control{class: "Button", style: "ButtonStyle", label: label, value: false}}
}

// Clicked reports whether this button caused the present run of the App's function.
func (b ButtonControl) Clicked() bool { return b.get().(bool) }
