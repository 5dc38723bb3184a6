"""The experiment as pure logic: validated protocols, the task's rules and scoring."""
