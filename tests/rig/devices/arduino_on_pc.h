// Just enough of an Arduino to run the sketch on a PC. Each pass of loop() takes 10 µs and reads one input byte.
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
enum { LOW, HIGH, OUTPUT, A0 = 14, A1, WDTO_250MS };
static uint32_t nowUs = 0xFFFFF000;  // micros() wraps during the run
static uint8_t ADCSRA;
uint32_t micros() { return nowUs; }
int analogRead(int pin) { return pin == A0 ? 1023 : 7; }
void digitalWrite(int, int level) { fprintf(stderr, "%u %d\n", nowUs + 0x1000, level); }
void pinMode(int, int) {}
void wdt_enable(int) {}
void wdt_reset() {}
struct {
  int next = EOF;
  void begin(uint32_t) {}
  bool available() { return (next = getchar()) != EOF; }
  int read() { return next; }
  void write(char letter) { putchar(letter); }
} Serial;
void setup();
void loop();
int main() {
  setup();
  for (int pass = 0; pass < 10000; pass++, nowUs += 10) loop();
}
