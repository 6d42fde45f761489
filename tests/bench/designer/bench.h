#pragma once

#include <QString>
#include <functional>
#include <vector>

class QWidget;

namespace headrace::ui::bench {

// Adds a case under the name by which it is asked for: `const bool added = add_case("zoom", zoom);`
bool add_case(const char* name, void (*measure)());

// Prints a row of the table. The program fails unless every figure is under its limit.
void record(const QString& what, double figure, double limit, const QString& unit,
            const QString& remark = {});

// Times each call of `step` together with the painting that it causes, and records the frame that 95% beat.
void record_frames(const QString& what, int frames, const std::function<void(int frame)>& step);

double median(std::vector<double> values);
// In a folder that lasts as long as the program.
QString scratch_path(const QString& name);
QString write_file(const QString& name, const QString& text);
void show_and_wait(QWidget& window, int width, int height);
// Runs the event loop, as an idle window would.
void wait_until(const std::function<bool()>& done, int polling_ms = 1);

// Given this and a file, the program opens a window on it as the designer does, and ends once that is usable.
inline constexpr const char* kStartOption = "--start-with";
int start_with(const QString& file);

// Given --time and a file, it prints the seconds from opening that to its preview, and those of a run.
int time_file(const QString& file);

}  // namespace headrace::ui::bench
