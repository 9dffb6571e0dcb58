package dev.distlock.migration;

public interface Reports {

	void write();

}
