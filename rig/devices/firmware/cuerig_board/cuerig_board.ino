// cuerig's lickometer and valve, for an Arduino Uno or Nano. docs/rig.md describes the protocol.
// Lick sensor on A0, the sound card's right channel on A1, an active-high valve driver on pin 8.
// Put 10 kΩ from pin 8 to ground: the pin floats while the board resets.

#include <Arduino.h>
#include <avr/wdt.h>

const uint8_t LICK_PIN = A0, LOOPBACK_PIN = A1, VALVE_PIN = 8;
const uint32_t BAUD = 500000, SAMPLE_US = 1000, LONGEST_OPENING_US = 500000;
const uint8_t SAMPLES_A_LINE = 5;

bool sampling = false, valveOpen = false;
uint32_t sample, sampleDueUs, valveOpenedUs, openingUs;
uint16_t counts[2 * SAMPLES_A_LINE];
char command[20];
uint8_t commandLength = 0, checksum = 0, filled = 0;

void put(char letter) {
  checksum ^= letter;
  Serial.write(letter);
}

void putText(const char *text) {
  while (*text) put(*text++);
}

void putHex(uint32_t value, uint8_t digits) {
  while (digits--) put("0123456789ABCDEF"[(value >> (4 * digits)) & 0xF]);
}

void endLine() {
  uint8_t sum = checksum;
  put('*');
  putHex(sum, 2);
  put('\n');
  checksum = 0;
}

void setValve(bool open) {
  digitalWrite(VALVE_PIN, open ? HIGH : LOW);
  valveOpen = open;
}

void closeValveIfDue() {
  if (valveOpen && micros() - valveOpenedUs >= openingUs) setValve(false);
}

// A command with a wrong checksum is ignored; the PC notices that no answer came.
void obey() {
  char *star = strchr(command, '*');
  if (!star || strlen(star) != 3) return;
  uint8_t sum = 0;
  for (char *at = command; at < star; at++) sum ^= *at;
  if (sum != strtoul(star + 1, NULL, 16)) return;

  if (command[0] == '?') {
    putText("H cuerig 1 1000");
    endLine();
  } else if (command[0] == 'G') {
    sampling = true;
    sample = filled = 0;
    sampleDueUs = micros();
  } else if (command[0] == 'X') {
    sampling = false;
    setValve(false);
  } else if (command[0] == 'V' && sampling) {
    uint32_t wantedUs = strtoul(command + 1, NULL, 10);
    if (wantedUs > LONGEST_OPENING_US) return;
    openingUs = wantedUs;
    valveOpenedUs = micros();
    setValve(true);
    putText("V ");
    putHex(sample, 8);
    endLine();
  }
}

void takeSample() {
  counts[filled++] = analogRead(LICK_PIN);
  counts[filled++] = analogRead(LOOPBACK_PIN);
  sample++;
  sampleDueUs += SAMPLE_US;
  if (filled < 2 * SAMPLES_A_LINE) return;
  putText("S ");
  putHex(sample - SAMPLES_A_LINE, 8);
  put(' ');
  for (uint8_t index = 0; index < filled; index++) {
    putHex(counts[index], 3);
    closeValveIfDue();
  }
  endLine();
  filled = 0;
}

void setup() {
  setValve(false);
  pinMode(VALVE_PIN, OUTPUT);
  Serial.begin(BAUD);
  // A 500 kHz ADC clock: 26 µs a reading instead of 104, to leave time for sending.
  ADCSRA = (ADCSRA & ~0x07) | 0x05;
  // If this program hangs, the reset releases the valve.
  wdt_enable(WDTO_250MS);
}

void loop() {
  wdt_reset();
  closeValveIfDue();
  if (sampling && (int32_t)(micros() - sampleDueUs) >= 0) takeSample();
  if (!Serial.available()) return;
  char letter = Serial.read();
  if (letter == '\n') {
    command[commandLength] = '\0';
    obey();
    commandLength = 0;
  } else if (commandLength < sizeof command - 1) {
    command[commandLength++] = letter;
  }
}
